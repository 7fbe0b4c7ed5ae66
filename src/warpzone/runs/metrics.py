"""Writing metrics, as JSON lines and as TensorBoard events."""

import json
import time
from collections.abc import Mapping

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from warpzone.runs.folder import Run


class MetricsLog:
    def __init__(self, run: Run, kept_bytes: int, steps: int) -> None:
        """Whatever was written after a checkpoint's `kept_bytes` and `steps` will happen again."""
        self._lines = run.metrics_file.open("ab", buffering=0)
        self._lines.truncate(min(kept_bytes, self._lines.tell()))
        self.size = self._lines.seek(0, 2)
        self._events = EventFileWriter(str(run.path), flush_secs=5)
        restart = SessionLog(status=SessionLog.START)
        self._events.add_event(Event(wall_time=time.time(), step=steps + 1, session_log=restart))

    def write(self, event: str, steps: int, seconds: float, values: Mapping[str, float]) -> None:
        line = {"event": event, "steps": steps, "seconds": round(seconds, 3), **values}
        self.size += self._lines.write(json.dumps(line).encode() + b"\n")
        scalars = [Summary.Value(tag=f"{event}/{k}", simple_value=v) for k, v in values.items()]
        self._events.add_event(
            Event(wall_time=time.time(), step=steps, summary=Summary(value=scalars))
        )

    def close(self) -> None:
        self._lines.close()
        self._events.close()
