"""kubectl and Helm against one named cluster, and a real API server to point them at."""

import json
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from testbed.programs import program
from testbed.servers import answers, free_port, running


@dataclass
class Cluster:
    kubeconfig: Path
    scratch: Path

    def command(self, *arguments):
        return [program("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.scratch}/cache", *arguments]

    def attempt(self, *arguments, stdin=None):
        text = json.dumps(stdin) if isinstance(stdin, dict) else stdin
        return subprocess.run(self.command(*arguments), input=text, capture_output=True, text=True)

    def kubectl(self, *arguments, stdin=None):
        result = self.attempt(*arguments, stdin=stdin)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "-o", "json"))

    def helm(self, *arguments):
        result = subprocess.run(
            [program("helm"), f"--kubeconfig={self.kubeconfig}", *arguments],
            env={"HOME": str(self.scratch)},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    @property
    def port(self):
        return int(json.loads(self.kubeconfig.read_text())["clusters"][0]["cluster"]["server"].rpartition(":")[2])

    def kubeconfig_with(self, token, path, server=None):
        config = json.loads(self.kubeconfig.read_text())
        config["clusters"][0]["cluster"] |= {"server": server} if server else {}
        config["users"][0]["user"]["token"] = token
        path.write_text(json.dumps(config))
        return path


@contextmanager
def api_server(folder):
    """etcd and kube-apiserver with RBAC. There are no controllers and no node, so no pod ever runs."""
    etcd_url, peer_url = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    etcd = [program("etcd"), f"--listen-client-urls={etcd_url}", f"--advertise-client-urls={etcd_url}"]
    etcd += [f"--listen-peer-urls={peer_url}"]
    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
    )
    (folder / "accounts.key").write_bytes(key)
    (folder / "tokens.csv").write_text("dummy-token,admin,admin,system:masters\n")
    port = free_port()
    server = {"server": f"https://127.0.0.1:{port}", "certificate-authority": str(folder / "apiserver.crt")}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": "dummy-token"}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    cluster = Cluster(folder / "kubeconfig", folder)
    cluster.kubeconfig.write_text(json.dumps(config))
    apiserver = [
        program("kube-apiserver"),
        f"--etcd-servers={etcd_url}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        f"--cert-dir={folder}",
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
        "--service-account-issuer=https://kubernetes.default.svc",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
        "--service-cluster-ip-range=10.96.0.0/24",
        # This etcd is too old for the progress notifications that these rely on.
        "--feature-gates=WatchList=false,SizeBasedListCostEstimate=false",
    ]
    with (
        running(etcd, folder / "etcd.log", lambda: answers(f"{etcd_url}/health")),
        running(apiserver, folder / "apiserver.log", lambda: cluster.attempt("get", "--raw=/readyz").returncode == 0),
    ):
        yield cluster
