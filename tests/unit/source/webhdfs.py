#!/usr/bin/env python3
"""Serves a folder on loopback as a WebHDFS name node and data node do, with faults on request.

Prints the name node's port, then one line for each request, and ends with its parent process.
"""

import argparse
import collections
import itertools
import json
import os
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, unquote_plus, urlsplit

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("root", type=Path)
parser.add_argument("--fault", help="the name of a fault_ method")
parser.add_argument("--on", default="data", help="data, any, or a part of an operation's name")
parser.add_argument("--every", type=int, default=1, help="the fault hits every Nth such request")
parser.add_argument("--latency", type=float, default=0, help="seconds before each answer")
parser.add_argument("--page", type=int, default=1000, help="entries in a page; 0 for a server that cannot page")
parser.add_argument("--lag", type=int, help="list files in WALs/ as at most this long")
parser.add_argument("--gateway", action="store_true", help="serve content without a redirect or a stated length")
parser.add_argument("--decode-twice", default="", help="who misreads paths: data (Hadoop 2.7), or name,data (3.2.0)")
parser.add_argument("--issue-tokens", type=int, help="as under Kerberos; each is good for this many requests")
parser.add_argument("--require", help="NAME=VALUE that a request must hold, or 'negotiate'")
parser.add_argument("--certificate", help="a PEM file with a key, for TLS")
parser.add_argument("--plain-data", action="store_true", help="the data node has no TLS")
options = parser.parse_args()
fault_counter = itertools.count(1)
token_counter = itertools.count(1)
token_uses = collections.Counter()


def say(line):
    os.write(sys.stdout.fileno(), f"{line}\n".encode())


def listed_length(path):
    size = path.stat().st_size
    return min(size, options.lag) if options.lag is not None and "WALs" in path.parts else size


def hdfs_order(name):
    return [byte ^ 0x80 for byte in name.encode()]  # Java's bytes are signed


def status_of(path, name):
    if path.is_dir():
        return {"pathSuffix": name, "type": "DIRECTORY", "length": 0}
    return {"pathSuffix": name, "type": "FILE", "length": listed_length(path)}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def answer_json(self, value, status=200):
        self.answer(status, json.dumps(value).encode())

    def refuse(self, status, exception, message):
        self.answer_json({"RemoteException": {"exception": exception, "message": message}}, status)

    def do_GET(self):
        url = urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        self.decoded = unquote(url.path)
        if ("data" if self.server is data_node else "name") in options.decode_twice:
            self.decoded = (unquote if self.server is data_node else unquote_plus)(self.decoded)
        self.file = options.root / self.decoded.partition("/webhdfs/v1")[2].lstrip("/")
        operation = self.query["op"]
        is_data = operation == "OPEN" and (self.server is data_node or options.gateway)
        say(f"{'data' if is_data else 'name'} {self.path} {self.headers.get('Authorization', '')[:9]}")
        time.sleep(options.latency)
        is_aimed_at = is_data if options.on == "data" else options.on == "any" or options.on in operation
        if options.fault and is_aimed_at and next(fault_counter) % options.every == 0:
            getattr(self, f"fault_{options.fault}")()
        elif self.server is name_node and not self.is_authorized():
            self.answer(401, f"no: {self.path}".encode(), **{"WWW-Authenticate": "Negotiate"})
        elif not self.file.exists():
            self.refuse(404, "FileNotFoundException", "File does not exist")
        elif is_data:
            self.send_content(self.content())
        else:
            getattr(self, operation.lower())()

    def is_authorized(self):
        if options.issue_tokens and (token := self.query.get("delegation")):
            token_uses[token] += 1
            return token_uses[token] <= options.issue_tokens
        if options.require == "negotiate":
            return self.headers.get("Authorization", "").startswith("Negotiate ")
        name, _, value = (options.require or "").partition("=")
        return not name or self.query.get(name) == value

    def content(self):
        with self.file.open("rb") as file:
            file.seek(int(self.query.get("offset", 0)))
            return file.read(int(self.query.get("length", -1)))

    def send_content(self, body, length=None):
        stated = None if options.gateway else length or len(body)
        self.answer(200, body, Connection="close", **{"Content-Length": stated})

    def getfilestatus(self):
        self.answer_json({"FileStatus": status_of(self.file, "")})

    def entries(self):
        if not self.file.is_dir():
            return [status_of(self.file, "")]
        after = hdfs_order(self.query.get("startAfter", ""))
        names = sorted(os.listdir(self.file), key=hdfs_order)
        return [status_of(self.file / name, name) for name in names if hdfs_order(name) > after]

    def liststatus(self):
        self.answer_json({"FileStatuses": {"FileStatus": self.entries()}})

    def send_page(self, entries, remaining):
        page = {"FileStatuses": {"FileStatus": entries}}
        self.answer_json({"DirectoryListing": {"partialListing": page, "remainingEntries": remaining}})

    def liststatus_batch(self):
        if not options.page:
            return self.refuse(400, "IllegalArgumentException", 'Invalid value for webhdfs parameter "op"')
        entries = self.entries()
        return self.send_page(entries[: options.page], max(len(entries) - options.page, 0))

    def open(self):
        if 0 < listed_length(self.file) <= int(self.query.get("offset", 0)):
            return self.refuse(403, "IOException", "Offset out of the range")
        scheme = "https" if options.certificate and not options.plain_data else "http"
        query = urlsplit(self.path).query
        if options.issue_tokens and "delegation" not in self.query:
            query += f"&delegation=SECRET{next(token_counter)}"
            say("issued")
        return self.answer(307, Location=f"{scheme}://127.0.0.1:{data_node.server_port}{quote(self.decoded)}?{query}")

    def fault_stall(self):
        self.rfile.read(1)  # until the client hangs up
        self.close_connection = True
        say("abandoned")

    def fault_trickle(self):
        self.answer(200, **{"Content-Length": 1 << 20})
        while True:
            self.wfile.write(b" ")
            time.sleep(0.02)

    def fault_reset(self):
        self.close_connection = True

    def fault_cut(self):
        body = self.content()
        self.send_content(body[: len(body) // 2], len(body))

    def fault_short(self):
        self.send_content(self.content()[:-1])

    def fault_long(self):
        self.send_content(self.content() + b"more")

    def fault_corrupt(self):
        self.send_content(bytes(byte ^ 1 for byte in self.content()))

    def fault_busy(self):
        self.answer(503, b"<html>busy</html>")

    def fault_standby(self):
        self.refuse(403, "StandbyException", "Operation category READ is not supported in state standby")

    def fault_starting(self):
        cause = "org.apache.hadoop.ipc.RetriableException: Namenode is in startup mode"
        self.refuse(403, "SecurityException", f"Failed to obtain user group information: {cause}")

    def fault_denied(self):
        self.refuse(403, "AccessControlException", "Permission denied: user=dr.who")

    def fault_echo(self):
        self.refuse(403, "IOException", f"cannot serve {self.query.get('delegation')}")

    def fault_html(self):
        self.answer(200, b"<html>log in</html>")

    def fault_nowhere(self):
        self.answer(404, b"<html>not found</html>")

    def fault_circle(self):
        self.answer(307, Location=self.path)

    def fault_file(self):
        self.answer(307, Location=self.file.resolve().as_uri())

    def fault_endless(self):
        self.send_page([{"pathSuffix": "same", "type": "FILE", "length": 1}], 1)

    def fault_escape(self):
        self.send_page([{"pathSuffix": "../outside", "type": "FILE", "length": 1}], 0)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request, address):
        if not isinstance(sys.exc_info()[1], OSError):
            super().handle_error(request, address)


def serve(secure):
    server = Server(("127.0.0.1", 0), Handler)
    if secure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(options.certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


parent = os.getppid()
name_node = serve(options.certificate)
data_node = serve(options.certificate and not options.plain_data)
say(name_node.server_port)
while os.getppid() == parent:
    time.sleep(0.05)
