"""A service that knows each customer's plan: python crm.py PORT."""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

PLANS = {"example.com": "enterprise"}


class Customers(BaseHTTPRequestHandler):
    def do_GET(self):
        domain = unquote(self.path).rpartition("@")[2]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"plan": PLANS.get(domain, "free")}).encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Customers)
    print(f"Listening at http://127.0.0.1:{server.server_port}", file=sys.stderr)
    server.serve_forever()
