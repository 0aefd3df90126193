"""A private ROS graph: real node processes, and a client to talk to them as a user's node would."""

import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor

from har_nodes.ros.runtime.isolation import PrivateDomain

PATIENCE = 40.0  # seconds; only a failing test waits this long


class Process(subprocess.Popen):
    """A program whose output can be read while it runs."""

    def __init__(self, command, env):
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        super().__init__(list(map(str, command)), env=env, stdout=self._log, stderr=self._log)

    @property
    def output(self):
        return Path(self._log.name).read_text()

    def interrupt(self):
        """Press Ctrl-C, and return the exit code."""
        self.send_signal(signal.SIGINT)
        return self.wait(PATIENCE)


class Graph:
    """Everything is in the namespace /har. Callbacks run only inside `wait`."""

    def __init__(self):
        self._domain = PrivateDomain()
        self.domain = self._domain.id
        self._outer = dict(os.environ)
        os.environ.update(self._domain.environment)
        self._state = tempfile.TemporaryDirectory()  # so that no latch reaches another test
        os.environ["XDG_STATE_HOME"] = self._state.name
        self.env = dict(os.environ)
        self.context = rclpy.Context()
        rclpy.init(args=[], context=self.context)
        self.node = rclpy.create_node("client", namespace="/har", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)
        self.processes = []
        self._diagnostics = None

    def run(self, *command):
        self.processes.append(Process(command, self.env))
        return self.processes[-1]

    def start(self, executable, namespace="/har", **parameters):
        """Start a node's executable."""
        arguments = ["--ros-args", "-r", f"__ns:={namespace}"]
        for name, value in parameters.items():
            arguments += ["-p", f"{name}:={json.dumps(value, default=str)}"]
        return self.run(executable, *arguments)

    def collect(self, message_type, topic, qos=1000):
        """A list that grows with the topic's messages."""
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, qos)
        return messages

    def publisher(self, message_type, topic, qos=10, subscribers=1):
        """A publisher, once it has its subscribers."""
        publisher = self.node.create_publisher(message_type, topic, qos)
        self.wait(lambda: publisher.get_subscription_count() >= subscribers)
        return publisher

    def call(self, service_type, name, request=None):
        client = self.node.create_client(service_type, name)
        self.wait(client.service_is_ready)
        future = client.call_async(request or service_type.Request())
        self.wait(future.done)
        self.node.destroy_client(client)
        return future.result()

    def status(self, node):
        """The latest diagnostics of the node so named, as a dict with `level` and `message`."""
        if self._diagnostics is None:
            self._diagnostics = self.collect(DiagnosticArray, "/diagnostics")
        for message in reversed(self._diagnostics):
            for each in message.status:
                if each.name.endswith(node):
                    values = {pair.key: pair.value for pair in each.values}
                    return {"level": ord(each.level), "message": each.message, **values}
        return {"level": -1, "message": ""}

    def wait(self, condition, timeout=PATIENCE):
        """Spin until `condition()` is true, and return its value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            if time.monotonic() > deadline:
                logs = "".join(f"\n--- {each.args}\n{each.output}" for each in self.processes)
                raise TimeoutError(f"the condition never held{logs}")
            self.executor.spin_once(timeout_sec=0.02)
        return value

    def close(self):
        for process in self.processes:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self.processes:
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
        self.executor.shutdown()
        self.node.destroy_node()
        rclpy.shutdown(context=self.context)
        self._domain.close()
        self._state.cleanup()
        os.environ.clear()
        os.environ.update(self._outer)
