"""Throwaway TLS certificates, made with the openssl program."""

import subprocess
from pathlib import Path


def make_certificates(folder: Path) -> Path:
    """Writes NAME.pem and NAME.key for ca, server (named localhost), client, other-ca and its client stranger."""

    def openssl(*arguments: str) -> None:
        subprocess.run(["openssl", *arguments], cwd=folder, check=True, capture_output=True)

    signers = {"ca": None, "other-ca": None, "server": "ca", "client": "ca", "stranger": "other-ca"}
    for name, signer in signers.items():
        openssl("genrsa", "-traditional", "-out", f"{name}.key", "2048")  # MySQL 5.7.20 reads no other form.
        request = ["req", "-x509", "-key", f"{name}.key", "-subj", f"/CN={name}", "-days", "2", "-out", f"{name}.pem"]
        if signer:
            request += ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key", "-addext", "basicConstraints=CA:FALSE"]
        if name == "server":
            request += ["-addext", "subjectAltName=DNS:localhost"]
        openssl(*request)
    return folder


def tls_options(folder: Path) -> list[str]:
    """The options that give a server those certificates."""
    return [f"--ssl-ca={folder}/ca.pem", f"--ssl-cert={folder}/server.pem", f"--ssl-key={folder}/server.key"]
