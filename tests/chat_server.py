"""A server with OpenAI's chat API on loopback, which behaves as a test tells it to."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from support import TOPICS

TOKENS = {"prompt_tokens": 90, "completion_tokens": 10}


class Reply(NamedTuple):
    body: object
    status: int = 200
    headers: tuple = ()


class Request(NamedTuple):
    text: str
    body: dict
    headers: dict


def topic_of(text):
    return max(TOPICS, key=lambda topic: sum(word in TOPICS[topic] for word in text.split()[:3]))


def completion(content, finish_reason="stop", usage=TOKENS):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Reply({"choices": [choice], "usage": usage})


def refusal(status, message="no", code=None, headers=(("retry-after-ms", "1"),)):
    return Reply({"error": {"message": message, "code": code}}, status, headers)


def right_answer(text):
    return completion(json.dumps({"label": topic_of(text)}))


class ChatServer(ThreadingHTTPServer):
    """`reply` turns a text into a `Reply`, or into None to hang up. `requests` has all it got."""

    request_queue_size = 128

    def __init__(self, reply=right_answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.reply = reply
        self.requests = []
        self.release = threading.Event()
        """For a reply to wait on. It is set when the server stops, if not before."""

    @property
    def texts(self):
        return [request.text for request in self.requests]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # Clients are killed, and give up waiting.
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = json.loads(body["messages"][-1]["content"])["text"]
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Request(text, body, headers))
        if (reply := self.server.reply(text)) is None:
            self.close_connection = True
            return
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(content)))
        for name, value in reply.headers:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
