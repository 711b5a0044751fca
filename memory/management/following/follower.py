"""One poll: fetch the newest checkpoint, hold it against the last that was kept, and say what follows."""

import json
from contextlib import suppress

from audit.proofs import merkle
from audit.proofs.note import Unproven, encoded
from memory.errors import Problem
from memory.management.following.folder import Folder
from memory.management.following.reports import CONTRADICTED, NewEpoch, Report, Status
from memory.management.following.server import Answer, NoAnswer, Server, shown
from memory.management.following.signed import Signed, opened


class Follower:
    def __init__(self, server: Server, folder: Folder) -> None:
        self.server, self.folder = server, folder

    def poll(self) -> Report:
        standing = self.folder.failure()
        report = _still(standing) if standing and standing.is_final else self._polled(standing)
        last, file = self.folder.last, self.folder.last_file
        place = {"size": last and last.size, "file": file and str(file), "proved_at": self.folder.proved_at}
        return report.model_copy(update=place)

    def _polled(self, standing: Report | None) -> Report:
        try:
            report = self._judged(self._newest())
        except NoAnswer as silence:
            report = self._unanswered(silence)
        except Unproven as error:
            report = Report(status=Status.UNPROVEN, message=f"The server's checkpoint was refused: {error}.")
        if not standing or report.status.exit_code == CONTRADICTED or report.status == Status.NEW_KEY:
            return report
        if report.status.exit_code:
            return _still(standing)
        self.folder.clear_failure()
        report.message += f" That clears the failure of {standing.at:%Y-%m-%d %H:%M} UTC, whose evidence stays."
        return report

    def _newest(self) -> Answer:
        if self.folder.last:
            try:
                return self.server.ask(since=self.folder.last.size)
            except NoAnswer as refusal:
                # A log that has shrunk has no such proof, and its checkpoint is the evidence.
                if not (refusal.error and refusal.error.field == "since"):
                    raise
        return self.server.ask()

    def _opened(self, answer: Answer) -> Signed:
        return opened(answer, self.folder.key, self.folder.account)

    def _judged(self, answer: Answer) -> Report:
        last, offered = self.folder.last, self._opened(answer)
        epoch = self._new_epoch(offered, answer)
        if last and not offered.extends(last, answer):
            return self._not_extended(last, offered, epoch)
        # A server that dodged a proof must not get away by going back to the history that we hold.
        if (aside := self.folder.unproven()) and offered.size <= aside.size and not offered.extends(aside, answer):
            return self._not_extended(aside, offered, epoch)
        if not offered.size or offered.epoch < self._known_epoch:
            raise Unproven(f"it signs {offered.size:,} entries in epoch {offered.epoch}, which cannot be the newest")
        contained = f"It contains the kept checkpoint of {last.size:,} entries." if last else "None was kept before."
        if offered.public != self.folder.key.public:
            message = (
                f"The server signs with a key that is not --key, so nothing was kept. {contained} "
                "Get the key from the account's owner by another way, and give it as --key."
            )
            return Report(status=Status.NEW_KEY, message=_told(epoch) + message, epoch=epoch)
        if last and (last.epoch, last.size) == (offered.epoch, offered.size):
            self.folder.keep(last)
            return Report(status=Status.UNCHANGED, message=f"The log still has its {last.size:,} entries.")
        self.folder.keep(offered)
        message = f"{_told(epoch)}Kept a checkpoint of {offered.size:,} entries. {contained}"
        return Report(status=Status.KEPT, message=message, epoch=epoch)

    @property
    def _known_epoch(self) -> int:
        return self.folder.last.epoch if self.folder.last else self.folder.key_epoch

    def _new_epoch(self, offered: Signed, answer: Answer) -> NewEpoch | None:
        if offered.epoch <= self._known_epoch:
            return None
        epoch = NewEpoch(number=offered.epoch, key=str(offered.key))
        if answer.epoch_index is not None:
            with suppress(NoAnswer, Unproven):
                proof = self.server.ask(index=answer.epoch_index)
                if (signed := self._opened(proof)).key == offered.key:
                    fact = signed.epoch_fact(answer.epoch_index, proof)
                    epoch.reason, epoch.gave_up_entries = str(fact.get("reason"))[:2000], bool(fact.get("given_up"))
        return epoch

    def _not_extended(self, last: Signed, offered: Signed, epoch: NewEpoch | None) -> Report:
        files = {}
        if offered.size > last.size:
            try:
                offered, files["proof.json"] = self._fork_from(last)
            except (NoAnswer, Unproven):
                return self._unproven(last, offered, epoch)
        if offered.size < last.size:
            status, what = Status.ROLLBACK, f"The server signs {offered.size:,} entries"
        else:
            status, what = Status.FORK, f"The server signs another history, of {offered.size:,} entries"
        message = f"{_told(epoch)}{what}. The kept checkpoint of {last.size:,} entries is not contained in it."
        files = {"kept.checkpoint": last.checkpoint.note, "offered.checkpoint": offered.checkpoint.note} | files
        if not (is_final := offered.public == last.public):
            message += " Another key signs it."
            files["offered-key.txt"] = f"{offered.key}\n"
        return self._failed(Report(status=status, message=message, epoch=epoch, is_final=is_final), files)

    def _fork_from(self, last: Signed) -> tuple[Signed, str]:
        """A consistency proof that fails may only be garbled. The path of the last kept entry settles it."""
        index = last.size - 1
        answer = self.server.ask(index=index)
        offered = self._opened(answer)
        leaf, path = offered.inclusion(index, answer)
        root = merkle.root_up_to(leaf, index, offered.size, path)
        if root == last.checkpoint.root:
            raise Unproven("it shows no fork")
        proof = {"index": index, "leaf": encoded(leaf), "inclusion": answer.inclusion, "root_up_to_it": encoded(root)}
        return offered, json.dumps(proof, indent=2)

    def _unproven(self, last: Signed, offered: Signed, epoch: NewEpoch | None) -> Report:
        message = (
            f"{_told(epoch)}The server signs a longer log, and withholds or garbles the proof that it contains "
            f"the kept checkpoint of {last.size:,} entries. This may hide a rewrite."
        )
        evidence = [str(self.folder.last_file)]
        if offered.public == self.folder.key.public:
            evidence.append(str(self.folder.set_aside(offered.checkpoint)))
        else:
            message += " Its key is not --key."
        return Report(status=Status.UNPROVEN, message=message, epoch=epoch, evidence=evidence)

    def _unanswered(self, silence: NoAnswer) -> Report:
        if not (silence.error and silence.error.code == "contradicted"):
            return Report(status=Status.NO_ANSWER, message=str(silence))
        message = (
            "The server refuses to sign, because its log contradicts its own checkpoints. "
            f"It says: {shown(silence.error.message)}."
        )
        files = {"kept.checkpoint": self.folder.last.checkpoint.note} if self.folder.last else {}
        return self._failed(Report(status=Status.REFUSED, message=message), files)

    def _failed(self, report: Report, files: dict[str, str]) -> Report:
        standing = self.folder.failure()
        if standing and standing.status == report.status and not report.is_final:
            return _still(standing)
        try:
            return self.folder.fail(report, files)
        except (OSError, Problem) as error:
            # A full disk must not turn a contradiction into a lesser error, or lose its evidence.
            notes = "".join(f"\n{name}: {json.dumps(text)}" for name, text in files.items())
            report.message += f" The evidence could not be stored ({error}), so save it from here:{notes}"
            return report


def _still(failure: Report) -> Report:
    return failure.model_copy(update={"message": f"{failure.message} This was found earlier, and still stands."})


def _told(epoch: NewEpoch | None) -> str:
    if not epoch:
        return ""
    reason = "Its reason could not be proved." if epoch.reason is None else f"Its reason is {shown(epoch.reason)}."
    lost = " It gave up entries that the server had signed." if epoch.gave_up_entries else ""
    return f"Epoch {epoch.number} has begun. {reason}{lost} "
