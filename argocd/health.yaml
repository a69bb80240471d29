# Health checks for Argo CD, as a patch for its ConfigMap:
#   kubectl patch configmap argocd-cm -n argocd --patch-file argocd/health.yaml
data:
  resource.customizations.health.fairautoml.dev_FairAutoMLJob: &check |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "The operator has not seen this spec yet."}
    end
    local health = {status = "Progressing", message = (status.reason or "") .. ": " .. (status.message or "")}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" and condition.type == "Ready" then
        health.status = "Healthy"
      elseif condition.status == "True" and condition.type == "Stalled" then
        health.status = "Degraded"
      end
    end
    if status.reason == "Suspended" then
      health.status = "Suspended"
    end
    return health
  resource.customizations.health.fairautoml.dev_FairAutoMLSchedule: *check
  resource.customizations.health.fairautoml.dev_FairAutoMLRelease: *check
