"""An RFC 3161 authority on loopback: `openssl ts` behind a stand-in, with a root of its own."""

import subprocess
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from tests.connections.stand_in import StandIn
from tests.support import program

CONFIG = """
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = signer.pem
signer_key = signer.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = {digests}
ess_cert_id_alg = sha256
"""


def certificate(name, key, issuer, issuer_key, extension):
    now = datetime.now(UTC)
    subject, issued_by = (x509.Name.from_rfc4514_string(f"CN={one}") for one in (name, issuer))
    lifetime = (now - timedelta(days=1), now + timedelta(days=1))
    builder = x509.CertificateBuilder(issued_by, subject, key.public_key(), x509.random_serial_number(), *lifetime)
    return builder.add_extension(extension, critical=True).sign(issuer_key, hashes.SHA256())


class Authority(StandIn):
    def __init__(self, folder):
        super().__init__()
        folder.mkdir()
        self.folder, self.root, self.digests = folder, folder / "root.pem", "sha256, sha512"
        self.alter = lambda reply: reply
        root_key, key = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
        name = f"Root of {folder.name}"
        root = certificate(name, root_key, name, root_key, x509.BasicConstraints(ca=True, path_length=None))
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.TIME_STAMPING])
        pem = serialization.Encoding.PEM
        self.root.write_bytes(root.public_bytes(pem))
        (folder / "root.der").write_bytes(root.public_bytes(serialization.Encoding.DER))
        (folder / "signer.pem").write_bytes(certificate("Signer", key, name, root_key, usage).public_bytes(pem))
        private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        (folder / "signer.key").write_bytes(private)

    def ts(self, *arguments, data=None):
        command = [program("openssl"), "ts", *map(str, arguments)]
        return subprocess.run(command, input=data, cwd=self.folder, capture_output=True, check=True, timeout=60).stdout

    def reply_to(self, query):
        (self.folder / "config").write_text(CONFIG.format(digests=self.digests))
        (self.folder / "query").write_bytes(query)
        return self.ts("-reply", "-config", "config", "-queryfile", "query")

    def answer(self, request):
        if request.headers["content-type"] != "application/timestamp-query":
            return 415, b""
        return 200, self.alter(self.reply_to(request.body))
