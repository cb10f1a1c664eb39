import { UNSETTLED_STATUSES } from "./steps.ts";

/** The bash functions of a reproduction, each after those that it calls. They run on bash 3.2 and jq 1.6. */
const SHELL_FUNCTIONS: Record<string, string> = {
  abort: `abort() { echo "$*" >&2; exit 1; }`,

  send: `send() { local n=$1; shift; : >"$dir/$n"; curl -sSN --path-as-is --globoff -D "$dir/$n.head" -o "$dir/$n" "$@"; : >"$dir/$n.done"; }`,

  print_repeated: `print_repeated() { local i; for ((i = 0; i < $1; i++)); do printf %b "$2"; done; }`,

  read_value: String.raw`read_value() { # step, JSON path: the string in the body or in the first event that has it
  local finished value
  for _ in {1..1500}; do
    finished=; [ -e "$dir/$1.done" ] && finished=1
    value=$(jq -Rrs --argjson path "$2" '[fromjson? // (split("\n")[] | ltrimstr("data:") | fromjson?) | getpath($path)? | strings][0] // ""' "$dir/$1" 2>/dev/null)
    [ -n "$value$finished" ] && break
    sleep 0.05
  done
  printf %s "$value"
}`,

  read_id: `read_id() { local id; id=$(read_value "$@"); [[ $id =~ ^[A-Za-z0-9_][A-Za-z0-9_.:~=-]*$ ]] && printf %s "$id"; }`,

  read_cursor: `read_cursor() { read_value "$@" | jq -Rrse 'select(. != "") | @uri'; }`,

  read_link: `read_link() { read_value "$@" | jq -Rrse 'sub("^https?://[^/]*"; "") | select(startswith("/"))'; }`,

  read_etag: `read_etag() { jq -Rre 'capture("^etag: *(?<value>[ -~]+)"; "i").value' "$dir/$1.head"; }`,

  wait_for_status: `wait_for_status() { # status, step, curl arguments
  local expected=$1 start=$SECONDS timeout; shift
  while send "$@"; do
    case $(read_value "$1" '["status"]') in "$expected") return ;; ${UNSETTLED_STATUSES.join(" | ")}) timeout=120 ;; *) timeout=3 ;; esac
    [ $((SECONDS - start)) -ge $timeout ] && return
    sleep 0.2
  done
}`,

  is_owned: `is_owned() { # key, collection, id. A broken server may return another object's id, so a read must show $tag
  [[ $owned == *" $2/$3 "* ]] && return
  case $2 in
    responses) call_api "$1" GET "responses/$3/input_items" | jq -se --arg tag "$tag" 'tojson | contains($tag)' ;;
    sessions) call_api "$1" GET "sessions/$3/turns" | jq -se --arg tag "$tag" --arg owned "$owned" --arg returned "$returned" '
      def is_in(ids): (tojson | contains($tag)) or (" responses/\\(.id // .response_id) " | inside(ids));
      .[0].turns | map(select(.imported != true)) | any(is_in($owned)) and all(is_in($owned + $returned))' ;;
    *) call_api "$1" GET "$2/$3" | jq -se --arg tag "$tag" '.[0].name | ascii_downcase | contains($tag)' ;;
  esac >/dev/null 2>&1 && owned+="$2/$3 "
}`,

  require_owned: `require_owned() { is_owned "$@" || abort "Cannot prove that this script created $2/$3."; }`,

  cancel_task: `cancel_task() { # key, step, JSON path of the id
  local id; [ -e "$dir/$2" ] && id=$(read_id "$2" "$3") && returned+="responses/$id " &&
    is_owned "$1" responses "$id" && call_api "$1" POST "responses/$id/cancel" >/dev/null
}`,

  delete_object: `delete_object() { # key, collection, step, JSON path of the id
  local id collection=$2; [ -e "$dir/$3" ] && id=$(read_id "$3" "$4") || return
  if ! is_owned "$1" "$2" "$id"; then
    call_api "$1" GET "$2/$id" -f >/dev/null 2>&1 && echo "Kept $2/$id: no read shows that this script created it." >&2
    return
  fi
  for _ in {1..20}; do
    case $collection/$(call_api "$1" DELETE "$collection/$id" -o /dev/null -w '%{http_code}') in
      sessions/40[45] | sessions/501) collection=traces ;;
      */409) sleep 0.5 ;;
      */2?? | */404 | */410) return ;;
      *) break ;;
    esac
  done
  echo "The server did not delete $2/$id" >&2
}`,
};

/** The definitions of the functions that `script` calls, directly or not. */
export function selectShellFunctions(script: string): string[] {
  const definitions: string[] = [];
  for (const [name, definition] of Object.entries(SHELL_FUNCTIONS).toReversed()) {
    const call = new RegExp(String.raw`(?<![\w/-])${name} `);
    if ([script, ...definitions].some((text) => call.test(text))) definitions.unshift(definition);
  }
  return definitions;
}
