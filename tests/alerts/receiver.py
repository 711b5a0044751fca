"""Receivers of alerts on loopback."""

import email
import email.policy
import socketserver
import threading

from standardwebhooks import Webhook

from tests.connections.stand_in import StandIn
from tests.jobs.conftest import eventually


class Receiver(StandIn):
    """Give `url` to `alert add`, and set `secret` to the one that it shows. Any `status` but a 2xx takes nothing."""

    def __init__(self):
        super().__init__()
        self.secret, self.status, self.taken = None, 200, []

    def answer(self, request):
        status = self.status
        if status < 300:
            self.taken.append(request)
        return status, b""

    @property
    def alerts(self):
        """Every message that it took. It raises if a signature is wrong."""
        return [Webhook(self.secret).verify(request.body, request.headers) for request in list(self.taken)]

    def of(self, kind):
        return [alert["data"] for alert in self.alerts if alert["type"] == kind]

    def wait_for(self, kind):
        """Return the data of the first message of a kind, once a running server has sent it."""
        return eventually(lambda: self.of(kind))[0]


class Mailbox(socketserver.TCPServer):
    """As much of SMTP as it takes to accept a mail."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Smtp)
        self.mails, self.recipients = [], []
        self.url = (
            f"mailto://example.test:{self.server_address[1]}?smtp=127.0.0.1&from=a@example.test&to=b@example.test"
        )
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"RCPT"):
                self.server.recipients.append(line.decode().partition(":")[2].strip())
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(email.message_from_bytes(content, policy=email.policy.default))
            self.wfile.write(b"250 ok\r\n")
