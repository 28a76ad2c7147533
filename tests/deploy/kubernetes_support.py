"""A real API server, and a stand-in for the kubelet that runs a pod's container as a plain process."""

import base64
import contextlib
import json
import math
import re
import secrets

import yaml
from deploy_support import BIN, ROOT, Daemon, attempt, caromd, fetch, free_port, make_certificate, run, tool

CHART = ROOT / "deploy/helm/carom"


class Namespace:
    """It admits only pods of the restricted profile, and warns of workloads that would make others."""

    def __init__(self, environment, name):
        self.name = name
        self._environment = environment
        self._kubectl = [tool("kubectl"), "--namespace", name, "--warnings-as-errors"]
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.create(
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}},
            # No controller runs that would make it.
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
        )

    def kubectl(self, *arguments, runner=run, **options):
        return runner(*self._kubectl, *arguments, env=self._environment, **options)

    def create(self, *objects, **options):
        text = yaml.safe_dump_all(objects)
        return self.kubectl("create", "--validate=strict", "-ojson", "-f-", input=text, **options)

    def create_secret(self, name, data):
        self.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data})

    def get(self, name):
        return json.loads(self.kubectl("get", name, "-ojson"))

    def install(self, values):
        """Installs or upgrades the release "carom", and returns what Helm prints."""
        strictly = ["apply", "--dry-run=server", "--server-side", "--field-manager=helm", "--validate=strict"]
        self.kubectl(*strictly, "-f-", input=render(values))
        command = ["upgrade", "--install", "--namespace", self.name, "carom", CHART, "--values=-"]
        return run(tool("helm"), *command, input=json.dumps(values), env=self._environment)

    def pod(self, name):
        """What the Deployment's controller would ask for."""
        template = self.get("deployment/carom")["spec"]["template"]
        template["metadata"]["name"] = name
        return {"apiVersion": "v1", "kind": "Pod", **template}

    def secret(self, name):
        return {
            key: base64.b64decode(text).decode() for key, text in self.get(f"secret/{name}")["data"].items()
        }


def render(values, release="carom", runner=run):
    return runner(tool("helm"), "template", release, CHART, "--values=-", input=json.dumps(values))


def refusal(values):
    result = render(values, runner=attempt)
    assert result.returncode != 0
    return result.stdout + result.stderr


@contextlib.contextmanager
def api_server(folder):
    """Yields the variables with which kubectl and Helm reach it, and nothing else."""
    certificate, key = make_certificate(folder, "127.0.0.1")
    token = secrets.token_hex()
    (folder / "tokens").write_text(f"{token},admin,1,system:masters\n")
    store, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    url = f"https://127.0.0.1:{port}"
    etcd_flags = {
        "data-dir": folder / "etcd",
        "listen-client-urls": store,
        "advertise-client-urls": store,
        "listen-peer-urls": peers,
    }
    server_flags = {
        "etcd-servers": store,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        # It would refuse to publish a loopback address.
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "token-auth-file": folder / "tokens",
        "authorization-mode": "RBAC",
        "service-account-issuer": url,
        "service-account-key-file": certificate,
        "service-account-signing-key-file": key,
        "service-cluster-ip-range": "10.0.0.0/24",
    }
    config = {
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(certificate)}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (folder / "config").touch(0o600)
    (folder / "config").write_text(json.dumps(config))

    def start(name, flags):
        return Daemon(folder / f"{name}.log", tool(name), *(f"--{flag}={flags[flag]}" for flag in flags))

    with start("etcd", etcd_flags), start("kube-apiserver", server_flags) as server:
        server.wait_for(lambda: fetch(f"{url}/readyz", token, certificate)[0] == 200)
        yield {"KUBECONFIG": str(folder / "config"), "HOME": str(folder)}


def _resolve(variable, namespace, pod, address):
    match variable.get("valueFrom"):
        case None:
            return variable["value"]
        case {"secretKeyRef": {"name": name, "key": key}}:
            return namespace.secret(name)[key]
        case {"fieldRef": {"fieldPath": path}}:
            return {"status.podIP": address, "metadata.name": pod["metadata"]["name"]}[path]
        case {"resourceFieldRef": {"resource": resource, "divisor": "1"}}:
            bound, kind = resource.split(".")
            cores = pod["spec"]["containers"][0]["resources"][bound][kind]
            return str(math.ceil(int(cores[:-1]) / 1000 if cores.endswith("m") else int(cores)))
    raise AssertionError(f"cannot resolve {variable}")


@contextlib.contextmanager
def run_pod(namespace, name, address, folder):
    """Runs caromd as the admitted pod says, with its volumes under `folder` and `address` for its IP."""
    pod = json.loads(namespace.create(namespace.pod(name)))
    (container,) = pod["spec"]["containers"]
    root = folder / name
    root.mkdir()
    volumes = {volume["name"]: volume["secret"] for volume in pod["spec"].get("volumes", [])}
    mounts = {mount["mountPath"]: volumes[mount["name"]] for mount in container.get("volumeMounts", [])}
    for path, volume in mounts.items():
        (root / path[1:]).mkdir(parents=True)
        for key, text in namespace.secret(volume["secretName"]).items():
            (root / path[1:] / key).write_text(text)

    def localise(text):
        for path in mounts:
            text = text.replace(path, f"{root}{path}")
        return text.replace("0.0.0.0", address)

    variables = {each["name"]: localise(_resolve(each, namespace, pod, address)) for each in container["env"]}
    flags = [
        re.sub(r"\$\((\w+)\)", lambda use: variables[use[1]], localise(arg)) for arg in container["args"]
    ]
    with caromd(root / "log", BIN / "caromd", *flags, env=variables) as server:
        server.container = container
        server.ports = {port["name"]: f"{address}:{port['containerPort']}" for port in container["ports"]}
        yield server
