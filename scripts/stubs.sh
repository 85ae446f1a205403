#!/usr/bin/env bash
# Writes the Python stubs into client/, or with --check fails if the committed ones differ.
set -euo pipefail
cd "$(dirname "$0")/.."

release=1.86.1
generator=.tools/stubs-$release
if [ ! -e "$generator/ready" ]; then
  "${PYTHON:-python3}" -m venv "$generator"
  "$generator/bin/pip" install -q "grpcio-tools==$release"
  touch "$generator/ready"
fi

out=$(mktemp -d)
trap 'rm -rf "$out"' EXIT
"$generator/bin/python" -m grpc_tools.protoc -Iprotos --python_out="$out" --pyi_out="$out" protos/scorewire/v1/*.proto
"$generator/bin/python" -m grpc_tools.protoc -Iprotos --grpc_python_out="$out" $(grep -l '^service' protos/scorewire/v1/*.proto)

if [ "${1:-}" = --check ]; then
  diff -r -x __init__.py -x __pycache__ "$out/scorewire/v1" client/scorewire/v1
else
  rm -f client/scorewire/v1/*_pb2*
  cp "$out"/scorewire/v1/* client/scorewire/v1/
fi
