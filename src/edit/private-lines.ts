// Tells which lines of a manifest may be printed. A line is private unless all on it is at a path known to hold no secret.
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter } from 'yaml';
import type { Node, Pair, YAMLMap } from 'yaml';
import { memo } from '../model/collections.ts';
import { KINDS } from '../platforms/kinds.ts';
import { parseForEdit } from './splice.ts';
import { documentStarts } from './splice-file.ts';
import { commentOffsets, endOf, lineEnd } from './splice-text.ts';

/** `if-needed` is for a line with a comment in plain words, which is shown only where a diff cannot do without it. */
export type Privacy = 'public' | 'if-needed' | 'private';

function words(text: string): Set<string> {
  return new Set(text.trim().split(/\s+/));
}

/** Maps and lists whose own fields are judged one by one. */
const NESTING = words(`
  metadata spec status template jobTemplate containers initContainers volumes volumeClaimTemplates persistentVolumeClaim
  webhooks nodePlacement strategy updateStrategy deploymentStrategy conditions ownerReferences`);

/** Fields that hold a name, a number or one of a few words. */
const SCALARS = words(`
  apiVersion kind name generateName namespace uid creationTimestamp controller type status phase image imagePullPolicy
  replicas instances minReplicas maxReplicas minAvailable maxUnavailable maxSurge unhealthyPodEvictionPolicy enablePDB
  minReadySeconds revisionHistoryLimit progressDeadlineSeconds paused serviceName podManagementPolicy schedule suspend
  concurrencyPolicy parallelism completions backoffLimit activeDeadlineSeconds nodeName priority priorityClassName
  preemptionPolicy schedulerName runtimeClassName restartPolicy dnsPolicy serviceAccount serviceAccountName hostNetwork
  hostPID hostIPC hostUsers automountServiceAccountToken enableServiceLinks terminationGracePeriodSeconds unschedulable
  terminationMessagePolicy claimName storageClassName failurePolicy matchPolicy sideEffects timeoutSeconds
  podAntiAffinity managementState provisioner volumeBindingMode reclaimPolicy allowVolumeExpansion`);

/** Fields that are public all the way down. */
const TREES = words(`
  labels selector nodeSelector namespaceSelector objectSelector affinity tolerations topologySpreadConstraints taints
  resources ports rollingUpdate rollingParams scaleTargetRef capacity allocatable accessModes admissionReviewVersions
  rules podFailurePolicy securityContext volumeMounts emptyDir`);

/** What may be shown of a kind that Stowage does not read, whose fields can mean anything. */
const IDENTITY = words('apiVersion kind metadata name namespace');
const READ_KINDS = new Set(KINDS.map(({ kind }) => kind));

const MAY_HOLD_SECRETS = /secret|passw|token|credential|auth|key|env|data|config|annotation|args/i;

/** A comment has no path. One that is not plain words may be a setting that was commented out, or a password. */
const PLAIN_WORDS = /^#+(?: ?\(?(?:[A-Z]?[a-z]{1,14}(?:'[st])?|[AI]|\d{1,3})[).,;!?]*(?= |$))*$/;

function keyText({ key }: Pair): string | undefined {
  return isScalar(key) ? key.source : undefined;
}

function* privateFields(node: unknown, isRead: boolean): Generator<unknown> {
  if (isSeq(node)) for (const item of node.items) yield* privateFields(item, isRead);
  else if (isMap(node)) for (const pair of node.items) yield* privateIn(pair, isRead);
  else if (!isAlias(node)) yield node;
}

function* privateIn(pair: Pair, isRead: boolean): Generator<unknown> {
  const [key, { value }] = [keyText(pair), pair];
  if (key === undefined) yield* [pair.key, value];
  else if (!isRead && !IDENTITY.has(key)) yield value;
  else if (NESTING.has(key) && !isScalar(value)) yield* privateFields(value, isRead);
  else if (key === '<<') yield* privateFields(value, isRead);
  else if (!TREES.has(key) && !(SCALARS.has(key) && isScalar(value))) yield value;
}

/** A chart's values have no kind, and nest under any name. A number is not safe as such: it may be a PIN. */
function* privateInValues(map: YAMLMap): Generator<unknown> {
  for (const pair of map.items) {
    const [key = '', { value }] = [keyText(pair), pair];
    if (MAY_HOLD_SECRETS.test(key)) yield value;
    else if (isMap(value) && key && !TREES.has(key)) yield* privateInValues(value);
    else if (!isScalar(value) || !(typeof value.value === 'boolean' || key === 'replicaCount'))
      yield* privateIn(pair, true);
  }
}

/** The items of a typed list, such as a DeploymentList, need not name their kind. */
function* privateInObject(map: YAMLMap, listed: string): Generator<unknown> {
  const written = map.get('kind');
  const kind = typeof written === 'string' ? written : listed;
  if (kind === '' && !map.has('items') && !map.has('apiVersion') && !map.has('metadata'))
    return yield* privateInValues(map);
  for (const pair of map.items) {
    const isList = keyText(pair) === 'items' && (kind === '' || kind.endsWith('List'));
    yield* isList ? privateNodes(pair.value, kind.replace(/List$/, '')) : privateIn(pair, READ_KINDS.has(kind));
  }
}

function* privateNodes(node: unknown, listed = ''): Generator<unknown> {
  if (isSeq(node)) for (const item of node.items) yield* privateNodes(item, listed);
  else if (isMap(node)) yield* privateInObject(node, listed);
  else yield node;
}

/** The lines of a text, counted from 1. Only the documents that are asked about are parsed. */
export class PrivateLines {
  readonly #text: string;
  readonly #starts: number[];
  readonly #lines = new LineCounter();
  readonly #documents = new Map<number, Map<number, Privacy> | null>();

  constructor(text: string) {
    this.#text = text;
    this.#starts = documentStarts(text);
    this.#lines.addNewLine(0);
    for (const { index } of text.matchAll(/\n/g)) this.#lines.addNewLine(index + 1);
  }

  /** The number of the document that a line is in. */
  documentAt(line: number): number {
    const offset = Math.max(this.#lines.lineStarts[line - 1] ?? this.#text.length, this.#starts[0]!);
    return this.#starts.findLastIndex((start) => start <= offset);
  }

  privacyOf(line: number): Privacy {
    const at = this.documentAt(line);
    const marks = memo(this.#documents, at, () => this.#mark(at));
    return marks ? (marks.get(line) ?? 'public') : 'private';
  }

  /** Null for a document that cannot be parsed, as its paths are unknown. */
  #mark(at: number): Map<number, Privacy> | null {
    const from = this.#starts[at]!;
    const text = this.#text.slice(from, this.#starts[at + 1]);
    const { contents, errors } = parseForEdit(text);
    if (errors.length > 0) return null;
    const lineOf = (offset: number): number => this.#lines.linePos(from + offset).line;
    const marks = new Map<number, Privacy>();
    for (const offset of commentOffsets(text)) {
      const comment = text.slice(offset, lineEnd(text, offset)).trimEnd();
      marks.set(lineOf(offset), PLAIN_WORDS.test(comment) ? 'if-needed' : 'private');
    }
    for (const node of [...privateNodes(contents)].filter((each): each is Node => isNode(each))) {
      const [start, end] = [node.range![0], endOf(text, node)];
      if (end <= start || /^(\{\}|\[\]|null)$/.test(text.slice(start, end))) continue;
      for (let line = lineOf(start), last = lineOf(end - 1); line <= last; line++) marks.set(line, 'private');
    }
    return marks;
  }
}
