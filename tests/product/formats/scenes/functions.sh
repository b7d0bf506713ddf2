# What a scene's shell steps can call.
holds=$HOME/.local/bin/holds
cues=$HOME/.local/bin/cues
signals=${HOME%/*}/signals

# Before the upgrade

# A worker's program and environment hold no path, since consent rests on a digest of them.
worker() {
  printf "[[workers]]\nid = '%s'\nkind = '%s'\nprovider = '%s'\nroles = [%s]\ncommand = ['sh', '-c', 'scripted \"\$@\"', 'sh'%s]\nallow_paths = ['%s']\n" \
    "$1" "$2" "$1-provider" "$3" "$4" "$signals" >> "$NODGATE_HOME/config.toml"
}

# Its arguments are lines of the project's settings.
prepare() {
  mkdir "$holds" "$cues"
  rm "$NODGATE_HOME/config.toml"
  worker maker command "'builder'"
  worker judge command "'reviewer', 'advisor', 'planner', 'evaluator', 'observer'"
  printf '%s\n' "[ci]" "command = 'scripted check'" "$@" > .agents/config.toml
  commit
}

commit() { git add --all && git commit --quiet --message=Prepare; }

# plan FILE TASK[:DEPENDS]...
plan() {
  file=$1
  shift
  printf '| Task | Description | DoD | Depends | Status |\n|---|---|---|---|---|\n' > "$file"
  for task; do
    case $task in *:*) depends=${task#*:} ;; *) depends=- ;; esac
    echo "| ${task%:*} | Write note ${task%:*} | It exists | $depends | cc:TODO |" >> "$file"
  done
  commit
}

hold() { for turn; do : > "$holds/$turn"; done; }
cue() { printf '%s\n' "$2" > "$cues/$1"; }
# answer TURN ROUND JSON
answer() { cue "$1" "[ \$round != $2 ] || say '$3'"; }
start() { "$NODGATE" "$@" --external-policy allow --detach; }
# For a command that waits for something that is held.
meanwhile() { "$NODGATE" "$@" > /dev/null 2>&1 & }
daemon() { "$NODGATE" daemon status --json | sed -n 's/.*"pid": *\([0-9][0-9]*\).*/\1/p'; }

# The daemon dies at the first crash point whose file is missing.
crash_at() {
  mkdir ../armed
  for moment in before after stored started; do
    for kind in builder reviewer advisor planner evaluator replay check rehearsal landing undo verification \
      hook marker-commit markers sleep main setup commit exam; do
      : > "../armed/$moment-$kind"
    done
  done
  (cd ../armed && touch markers-staged commit-recorded branch-moved && rm "$1")
  mv ../armed "$NODGATE_CRASH_POINTS"
}

# At any time

# Without a name, everything.
release() { if [ $# = 0 ]; then rm "$holds"/*; else (cd "$holds" && rm "$@"); fi; }
# The agent turns since the upgrade, or before it since the start.
calls() { sort "$signals/calls" | grep -e "$1"; }
told() { grep -qF -e "$2" "$signals/prompt-$1" || { cat "$signals/prompt-$1" && false; }; }
# The notes on a branch, each as TASK:CONTENT.
notes() { git grep . "${1:-main}" -- 'note-*' | sed 's/^[^:]*:note-//; s/\.txt:/:/; s/Round //'; }
marks() { git show "main:$1" | grep -o 'cc:[^ ]*'; }
