#!/bin/sh
# Gives the environment a `tomflow` command, which runs the code of the installation that started the workflow.
set -eu
cat > "$CONDA_PREFIX/bin/tomflow" <<'END'
#!/bin/sh
PYTHONPATH="$TOMFLOW_CODE" exec "$(dirname "$0")/python" -P -m tomflow "$@"
END
chmod +x "$CONDA_PREFIX/bin/tomflow"
