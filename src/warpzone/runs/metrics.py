"""Writing metrics, as JSON lines and as TensorBoard events."""

import json
import os
import time
from collections.abc import Mapping
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from warpzone.runs.folder import Run


class MetricsLog:
    def __init__(self, run: Run, kept_bytes: int, steps: int) -> None:
        """Whatever was written after a checkpoint's `kept_bytes` and `steps` will happen again."""
        self._lines = run.metrics_file.open("ab")
        self._lines.truncate(min(kept_bytes, self._lines.tell()))
        self.size = self._lines.seek(0, os.SEEK_END)
        # TensorBoard's usual writer hides a full disk in a thread, and names the host in the file.
        name = f"events.out.tfevents.{time.time():.6f}"
        self._events = RecordWriter((run.path / name).open("xb"))
        self._add_event(file_version="brain.Event:2")
        self._add_event(step=steps + 1, session_log=SessionLog(status=SessionLog.START))

    def write(self, event: str, steps: int, seconds: float, values: Mapping[str, float]) -> None:
        line = {"event": event, "steps": steps, "seconds": round(seconds, 3), **values}
        self.size += self._lines.write(json.dumps(line).encode() + b"\n")
        self._lines.flush()
        scalars = [Summary.Value(tag=f"{event}/{k}", simple_value=v) for k, v in values.items()]
        self._add_event(step=steps, summary=Summary(value=scalars))

    def secure(self) -> None:
        """After a power cut, a checkpoint must not count on lines that never reached the disk."""
        os.fsync(self._lines.fileno())

    def close(self) -> None:
        with self._lines:
            self._events.close()

    def _add_event(self, **fields: Any) -> None:
        self._events.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._events.flush()
