"""A service on loopback that speaks OpenAI's protocol, as well or as badly as a test asks."""

import json
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

TOKENS = 50


def completion(text, finish="stop", usage=None, **message):
    choice = {"message": {"role": "assistant", "content": text, **message}, "finish_reason": finish}
    return 200, {"model": "served-1", "choices": [choice], "usage": usage or {"total_tokens": TOKENS}}, {}


def without_message(finish):
    return 200, {"choices": [{"finish_reason": finish, "index": 0}], "usage": {"total_tokens": TOKENS}}, {}


def kept_alive(until):
    """A busy service sends empty lines while a request waits."""

    def lines():
        while not until.wait(0.02):
            yield b"\n"
        yield json.dumps(completion("late")[1]).encode()

    return 200, lines(), {}


def failure(status, message="no", code=None, **headers):
    return status, {"error": {"message": message, "code": code}}, {k.replace("_", "-"): v for k, v in headers.items()}


@contextmanager
def service(respond, port=0):
    """`respond` takes a call, and returns text or a status, body and headers. None drops the connection.

    A body that is an iterator is sent piece by piece.
    """
    state, lock = SimpleNamespace(calls=[], open=0, most_open=0), threading.Lock()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            prompt = body["messages"][0]["content"] if "messages" in body else body["prompt"]
            call = SimpleNamespace(
                body=body, prompt=prompt, path=self.path, key=self.headers["Authorization"], at=time.time()
            )
            with lock:
                call.number, state.open = len(state.calls), state.open + 1
                state.calls.append(call)
                state.most_open = max(state.most_open, state.open)
            answer = respond(call)
            with lock:
                state.open -= 1
            if answer is not None:
                status, content, headers = completion(answer) if isinstance(answer, str) else answer
                if not isinstance(content, Iterator):
                    whole = content if isinstance(content, bytes) else json.dumps(content).encode()
                    content, headers = [whole], {"Content-Length": len(whole), **headers}
                with suppress(ConnectionError):  # The client may have given up.
                    self.send_response(status)
                    for name, value in {"Content-Type": "application/json", **headers}.items():
                        self.send_header(name, str(value))
                    self.end_headers()
                    self.wfile.writelines(content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", port), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield state
        finally:
            server.shutdown()


if __name__ == "__main__":  # For the cluster, which has a network of its own.
    with service(lambda _: "A", int(sys.argv[1])):
        print("listening", flush=True)
        threading.Event().wait()
