#!/usr/bin/env bash
# Makes the pictures in docs/images. It needs the build with the lab, nvcc, and what .ci/run installs.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT

# shoot PICTURE PAGE WIDTH,HEIGHT
shoot() {
  chromium --headless --no-sandbox --hide-scrollbars --virtual-time-budget=5000 \
    --user-data-dir="$folder/browser" --window-size="$3" --force-device-scale-factor=0.85 \
    --screenshot="docs/images/$1" "file://$folder/$2"
}

build/bin/hgemmsim run wmma-staged --mnk 1408,1536,256 --flag -DPADDING=0 --html "$folder/page.html"
cat >"$folder/both.html" <<'END'
<body style="margin: 0; display: flex">
<style>iframe { flex: 1; height: 1400px; border: 0 }</style>
<iframe src="page.html?theme=light"></iframe><iframe src="page.html?theme=dark#timeline"></iframe>
END
shoot report.png both.html 2300,1400

build/bin/hgemmsim validate --measurements h100 --html "$folder/accuracy.html"
shoot accuracy.png "accuracy.html?theme=light" 1300,820

.tools/venv/bin/python -B lab/draw_pictures.py build/lib/hgemmsim/lab
