#!/bin/sh
# Put BraTS Viewer, where it lies now, in this user's application menu and on the command line.
set -eu
here=$(dirname "$(readlink -f "$0")")
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps" "$HOME/.local/bin"
ln -sf "$here/brats-viewer" "$HOME/.local/bin/brats-viewer"
cp "$here/brats-viewer.svg" "$data/icons/hicolor/scalable/apps/"
{
  grep -v '^Exec=' "$here/brats-viewer.desktop"
  printf 'Exec="%s" %%f\n' "$HOME/.local/bin/brats-viewer"
} >"$data/applications/brats-viewer.desktop"
echo "BraTS Viewer is in the application menu."
