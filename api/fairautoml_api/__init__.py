"""The FairAutoMLJob resource as pydantic models: the only source of the CRD and its reference page."""

GROUP = "fairautoml.dev"
VERSION = "v1alpha1"
API_VERSION = f"{GROUP}/{VERSION}"
KIND = "FairAutoMLJob"
PLURAL = "fairautomljobs"
