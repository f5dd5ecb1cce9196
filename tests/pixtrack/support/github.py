"""A local server for the part of GitHub's REST API that pixtrack uses, written from its documentation."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN, REPOSITORY, BOT = "a-test-token", "example/sample", "github-actions[bot]"
NOT_FOUND = 404, {"message": "Not Found"}
FORBIDDEN = 403, {"message": "Resource not accessible by integration"}


class GitHub(HTTPServer):
    """`faults` holds (method, status, content, headers), each of which answers one request of that method."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/api/v3"
        self.environ = {"GITHUB_API_URL": self.url, "GITHUB_REPOSITORY": REPOSITORY, "GITHUB_TOKEN": TOKEN}
        self.pulls, self.parents, self.comments, self.faults, self.requests = {}, {}, [], [], []
        self.login, self.may_write = BOT, True
        self.deployed, self.outcome = {}, "succeed"

    def add_pull(self, number, sha, label="fork:feature", merge=None):
        self.pulls[number] = {"number": number, "head": {"sha": sha, "label": label}, "merge_commit_sha": merge}

    def add_comment(self, number, login, body):
        self.comments.append({"id": len(self.comments) + 1, "issue": number, "user": {"login": login}, "body": body})
        return self.comments[-1]

    def answer(self, method, path, query, body):
        if path == "/user":
            return FORBIDDEN if self.login == BOT else (200, {"login": self.login})
        if path == "/identity":
            return 200, {"value": "who-the-job-is"}
        if method != "GET" and not self.may_write:
            return FORBIDDEN
        if len(body.get("body", "")) > 65536:
            return 422, {"message": "Validation Failed"}
        parts = path.removeprefix(f"/repos/{REPOSITORY}/").split("/")
        match method, *(int(part) if re.fullmatch(r"\d{1,9}", part) else part for part in parts):
            case "GET", "pulls":
                return self.page(path, query, [p for p in self.pulls.values() if p["head"]["label"] == query["head"]])
            case "GET", "pulls", number if number in self.pulls:
                return 200, self.pulls[number]
            case "GET", "git", "commits", sha if sha in self.parents:
                return 200, {"sha": sha, "tree": {"sha": "t"}, "parents": [{"sha": one} for one in self.parents[sha]]}
            case "POST", "git", "commits":
                sha = hashlib.sha1(json.dumps(body).encode()).hexdigest()
                self.parents[sha] = body["parents"]
                return 201, {"sha": sha}
            case "POST", "pages", "deployments" if body["pages_build_version"] in self.parents:
                assert body["oidc_token"] == "who-the-job-is"
                self.deployed.setdefault(body["pages_build_version"], body["artifact_id"])  # The first one stays.
                return 200, {"id": body["pages_build_version"], "page_url": "https://example.github.io/sample/"}
            case "GET", "pages", "deployments", sha if sha in self.deployed:
                return 200, {"status": self.outcome}
            case "GET", "issues", number, "comments" if number in self.pulls:
                return self.page(path, query, [each for each in self.comments if each["issue"] == number])
            case "POST", "issues", number, "comments" if number in self.pulls:
                return 201, self.add_comment(number, self.login, body["body"])
            case "PATCH", "issues", "comments", number if number <= len(self.comments):
                self.comments[number - 1]["body"] = body["body"]
                return 200, self.comments[number - 1]
        return NOT_FOUND

    def page(self, path, query, items):
        size, number = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        link = f'<{self.url}{path}?{urlencode(query | {"page": number + 1})}>; rel="next"'
        return 200, items[size * (number - 1) : size * number], {"Link": link} if len(items) > size * number else {}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, address = self.server, urlsplit(self.path.removeprefix("/api/v3"))
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        server.requests.append(f"{self.command} {address.path}")
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            self.reply(401, {"message": "Bad credentials"})
        elif server.faults and server.faults[0][0] == self.command:
            self.reply(*server.faults.pop(0)[1:])
        else:
            self.reply(*server.answer(self.command, address.path, dict(parse_qsl(address.query)), body))

    do_POST = do_PATCH = do_GET

    def reply(self, status, content, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *arguments):
        pass
