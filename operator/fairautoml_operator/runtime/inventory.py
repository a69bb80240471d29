"""What the watches have shown. It tells whom to wake and whom to poll; decisions rest on fresh reads."""

from collections.abc import Callable
from dataclasses import dataclass

from .. import OWNER_LABEL, OWNER_NAME_ANNOTATION, Key, Manifest
from .plans import WARNING_REASONS, Controller, WarningEvent, parent_of


@dataclass(frozen=True)
class Seen:
    uid: str
    version: str
    owner_name: str
    address: str | None
    """A running pod's."""


class Inventory:
    def __init__(self, controllers: dict[str, Controller], wake: Callable[[Key], None]) -> None:
        self.controllers, self._wake = controllers, wake
        self.watched = dict.fromkeys(controllers, "") | dict.fromkeys(("jobs", "pods"), OWNER_LABEL)
        """Each plural with its label selector."""
        self.seen: dict[Key, Seen] = {}
        self.warnings: dict[tuple[str, str], WarningEvent] = {}
        """By the Event's own namespace and its subject's uid, so that none can speak for another namespace's pod."""

    def record(self, plural: str, body: Manifest, is_deleted: bool) -> None:
        metadata, status = body["metadata"], body.get("status", {})
        key = Key(plural, metadata["namespace"], metadata["name"])
        is_running = plural == "pods" and status.get("phase") == "Running" and not body["spec"].get("hostNetwork")
        seen = Seen(
            metadata["uid"],
            metadata["resourceVersion"],
            (parent_of(body) or {}).get("name") or metadata.get("annotations", {}).get(OWNER_NAME_ANNOTATION, ""),
            status.get("podIP") if is_running else None,
        )
        if plural == "pods":  # so its Job is no longer refused one
            for job in metadata.get("ownerReferences", []):
                self.warnings.pop((key.namespace, job["uid"]), None)
        if not is_deleted:
            self.seen[key] = seen
            self._wake_for(key, seen)
        elif key in self.seen and self.seen[key].uid == seen.uid:  # kopf orders events by uid, not by name
            self.forget(key)

    def forget(self, key: Key) -> None:
        self._wake_for(key, self.seen.pop(key))

    def warn(self, event: Manifest) -> None:
        about = event.get("involvedObject", {})
        if event.get("reason") in WARNING_REASONS and (uid := about.get("uid")):
            warning = WarningEvent(event.get("lastTimestamp") or "", event["reason"], event.get("message", ""))
            namespace = event["metadata"]["namespace"]
            self.warnings[namespace, uid] = max(warning, self.warnings.get((namespace, uid), warning))
            self.wake_owner(Key(f"{about.get('kind', '').lower()}s", namespace, about.get("name", "")))

    def warnings_about(self, children: list[Manifest]) -> dict[str, WarningEvent]:
        places = ((child["metadata"]["namespace"], child["metadata"]["uid"]) for child in children)
        return {place[1]: self.warnings[place] for place in places if place in self.warnings}

    def wake_owner(self, key: Key) -> None:
        if key in self.seen:
            self._wake_for(key, self.seen[key])

    def _wake_for(self, key: Key, seen: Seen) -> None:
        if key.plural in self.controllers:
            self._wake(key)
        made = "jobs" if key.plural == "pods" else key.plural
        for plural, controller in self.controllers.items():
            # Anyone can write an annotation, so it goes into no URL unchecked.
            if controller.children == made and (owner := Key(plural, key.namespace, seen.owner_name)) in self.seen:
                self._wake(owner)
            if controller.reads == key.plural:
                for reader in [each for each in self.seen if each[:2] == (plural, key.namespace)]:
                    self._wake(reader)
