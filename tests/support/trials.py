"""One trial in this process, and its audit."""

from dataclasses import replace

from fairautoml_trainer.audit.trained import audit_search
from fairautoml_trainer.learners import LEARNERS
from fairautoml_trainer.search.choice import choose
from fairautoml_trainer.search.executor import Evaluator
from fairautoml_trainer.search.history import History, Proposal, Trial
from fairautoml_trainer.search.loop import Findings
from tables import job, prepare, small_config

FIRST = Proposal("XGBoost", LEARNERS["XGBoost"].known_good[0], True, mitigation="Lagrangian")
PLAIN = replace(FIRST, mitigated=False, mitigation=None)


def first_trial(problem, proposal=FIRST):
    if not proposal.config:
        usual = getattr(LEARNERS[proposal.learner], "known_good", None) if proposal.mitigation == "Lagrangian" else None
        proposal = replace(proposal, config=usual[0] if usual else small_config(proposal.learner, problem))
    measured = Evaluator(problem, [proposal.learner], proposal.mitigation, seed=0)(proposal)
    trial = Trial(proposal, 1, 1, measured.evaluation, multipliers=measured.multipliers, kept=measured.kept)
    return Findings(History(problem.constant_loss, [trial]), 1, {trial: measured.predictor}, finished=True)


def by(learner, mitigation="Lagrangian"):
    return Proposal(learner, {}, mitigation is not None, mitigation=mitigation)


def audited(frame, proposal=FIRST, **changes):
    sets = prepare(frame, (own := job(**changes)).spec)
    return audit_of(own, sets, first_trial(sets.problem, proposal)), sets


def audit_of(job, sets, findings):
    return audit_search(job, [], sets, findings, choose(sets.problem, findings, job.spec), {})
