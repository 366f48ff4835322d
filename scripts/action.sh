#!/usr/bin/env bash
# The step of action.yml that checks a change against its base.
set -euo pipefail
read -r -d '' -a words <<<"$PATHS $ARGS" || true
out=$(mktemp -d "$RUNNER_TEMP/stowage.XXXXXX")
check() { node "$GITHUB_ACTION_PATH/dist/cli.js" check "${words[@]}" "$@" </dev/null; }

baseline=()
if [ -n "$BASE" ]; then
  git cat-file -e "$BASE^{commit}" 2>/dev/null || git fetch --quiet --depth=1 origin "$BASE"
  git worktree add --quiet --detach "$out/base" "$BASE"
  # A base that cannot be checked, as when the change adds the paths, excuses nothing.
  if (cd "$out/base" && check --fail-on never -o json >"$out/base.json"); then baseline=(--baseline "$out/base.json"); fi
  git worktree remove --force "$out/base"
fi

check "${baseline[@]}" --fail-on never -o markdown >"$out/comment.md"
check "${baseline[@]}" --fail-on never -o sarif >"$out/stowage.sarif"
cat "$out/comment.md" >>"$GITHUB_STEP_SUMMARY"
printf 'markdown=%s\nsarif=%s\n' "$out/comment.md" "$out/stowage.sarif" >>"$GITHUB_OUTPUT"
check "${baseline[@]}" --fail-on "$FAIL_ON"
