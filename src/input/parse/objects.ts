// Turns parsed values into Kubernetes objects that hold only the fields that Stowage reads.
import { annotationFaults } from '../../model/annotations.ts';
import { FieldError, isRecord, lettersOf, nearMiss } from '../../model/decode.ts';
import { groupOf } from '../../model/document.ts';
import type { Document, Source } from '../../model/document.ts';
import { InputError } from '../../model/errors.ts';
import type { KubeObject, ObjectMeta } from '../../model/objects.ts';
import { valueAt } from '../../model/patch.ts';
import type { Kind } from '../../model/schema/kind.ts';
import { listOf } from '../../model/words.ts';
import { KINDS } from '../../platforms/kinds.ts';
import { asConfiguration } from './configuration.ts';
import { typedBy } from './pieces.ts';
import { refusePlaceholders, unrenderedValue } from './unrendered.ts';

type Raw = Record<string, unknown>;

const BY_NAME = new Map(KINDS.map((kind) => [`${kind.kind}.${kind.group}`, kind]));
const OWN_GROUP = 'stowage.dev';
/** The current apiVersion of each kind that has moved to another API group. */
const MOVED: Record<string, string> = {
  'Deployment.extensions': 'apps/v1',
  'DaemonSet.extensions': 'apps/v1',
  'ReplicaSet.extensions': 'apps/v1',
  'Job.extensions': 'batch/v1',
  'DeploymentConfig.': 'apps.openshift.io/v1',
};

export function apiVersionOf({ group }: Kind): string {
  return group ? `${group}/v1` : 'v1';
}

/** Whether a parsed object was read back from a cluster, which has then already validated it. */
export function isFromCluster({ metadata }: Raw): boolean {
  return isRecord(metadata) && Boolean(metadata['uid'] ?? metadata['creationTimestamp']);
}

function named(object: Raw, name: string): Raw {
  return { ...object, metadata: { name, ...(isRecord(object['metadata']) && object['metadata']) } };
}

/** Gives the installer's files, which are not objects of any API, a group and kind of their own. */
function identified(object: Raw): Raw {
  const configuration = asConfiguration(object);
  if (configuration) return configuration;
  const { apiVersion, kind } = object;
  if (kind === 'AgentConfig' && /^v1(alpha|beta)1$/.test(String(apiVersion))) {
    return { ...named(object, 'cluster'), apiVersion: 'agent.openshift.io/v1' };
  }
  if (kind && kind !== 'InstallConfig') return object;
  const marks = ['controlPlane', 'compute', 'platform', 'baseDomain'].filter((field) => field in object);
  return marks.length >= (apiVersion === 'v1' ? 1 : 3)
    ? { ...named(object, 'cluster'), apiVersion: 'install.openshift.io/v1', kind: 'InstallConfig' }
    : object;
}

/** A custom group may have real kinds one letter apart, so only case, width and punctuation count as a typo. */
function refuseMisspelled(group: string, kind: string): void {
  const meant = KINDS.find((each) => each.group === group && each.kind.toLowerCase() === lettersOf(kind));
  if (meant) throw new FieldError(`unknown kind; did you mean ${meant.kind}?`, 'kind');
}

function refuseTypo(apiVersion: string, kind: string): void {
  const group = groupOf({ apiVersion });
  const own = group === OWN_GROUP || apiVersion === OWN_GROUP;
  // A custom resource's group has a dot. In any other group, a near match for a built-in kind is a typo.
  if (!own && group.includes('.')) return refuseMisspelled(group, kind);
  const candidates = KINDS.filter((each) => (own ? each.group === OWN_GROUP : /^[a-z]*(\.k8s\.io)?$/.test(each.group)));
  const names = candidates.map((each) => each.kind);
  const meant = candidates.find((each) => each.kind === nearMiss(kind, names));
  if (meant?.kind === kind) throw new FieldError(`a ${kind} has apiVersion ${apiVersionOf(meant)}`, 'apiVersion');
  if (meant) throw new FieldError(`unknown kind; did you mean ${meant.kind}?`, 'kind');
  // Some ConfigMaps hold settings that are read.
  if (!group && kind !== 'ConfigMap' && nearMiss(kind, ['ConfigMap'])) {
    throw new FieldError('unknown kind; did you mean ConfigMap?', 'kind');
  }
  if (own) throw new FieldError(`unknown kind; those of ${OWN_GROUP} are ${listOf(names)}`, 'kind');
}

function refuseBadAnnotations(raw: Raw): void {
  const [fault] = isFromCluster(raw) ? [] : annotationFaults(raw);
  if (fault) throw fault;
}

/** Before apps/v1, a workload without a selector took its template's labels. */
function withDefaultSelector(object: KubeObject): void {
  const matchLabels = valueAt(object, ['spec', 'template', 'metadata', 'labels']);
  if (isRecord(object.spec) && matchLabels) object.spec['selector'] ??= { matchLabels };
}

function decoded(known: Kind, raw: Raw): KubeObject {
  try {
    const object = known.decode(raw, !isFromCluster(raw));
    if (!isFromCluster(raw)) refusePlaceholders(object);
    return object;
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    throw new FieldError(unrenderedValue(valueAt(raw, error.path)) ?? error.message, ...error.path);
  }
}

/** Whether a parsed value has an apiVersion and a kind. */
export function isObject(value: unknown): boolean {
  if (!isRecord(value)) return false;
  const { apiVersion, kind } = identified(value);
  return typeof apiVersion === 'string' && typeof kind === 'string' && apiVersion !== '' && kind !== '';
}

/**
 * Returns the fields that Stowage reads, or undefined for a kind that it does not read. It throws a FieldError for an
 * invalid field. `suffix` completes a `generateName`.
 */
export function toObject(value: Raw, namespace: string, suffix: () => string, declared?: Kind): KubeObject | undefined {
  const raw = identified(value);
  const { apiVersion: written, kind } = raw;
  if (typeof written !== 'string' || typeof kind !== 'string') return undefined;
  const apiVersion = MOVED[`${kind}.${groupOf({ apiVersion: written })}`] ?? written;
  const known = declared ?? BY_NAME.get(`${kind}.${groupOf({ apiVersion })}`);
  if (!known) {
    refuseTypo(apiVersion, kind);
    refuseBadAnnotations(raw);
    return undefined;
  }
  if (known.group === OWN_GROUP && apiVersion !== apiVersionOf(known)) {
    throw new FieldError(`this version of Stowage reads only ${apiVersionOf(known)}`, 'apiVersion');
  }
  const object = decoded(known, raw);
  refuseBadAnnotations(raw);
  object.apiVersion = known.group === 'apps' ? 'apps/v1' : apiVersion;
  object.kind = known.kind;
  if (known.group === 'apps' && written !== 'apps/v1') withDefaultSelector(object);
  completeMetadata(object, known, namespace, suffix);
  return object;
}

/** Fills in the name and the namespace, as the API server would. */
function completeMetadata(object: KubeObject, { namespaced }: Kind, namespace: string, suffix: () => string): void {
  const { metadata } = object as { metadata?: ObjectMeta & { generateName?: string } };
  if (metadata?.generateName) metadata.name ||= metadata.generateName + suffix();
  if (!metadata?.name) {
    throw new FieldError('name is required; if an operator sets it at run time, write one in', 'metadata');
  }
  metadata.namespace = namespaced ? (metadata.namespace ?? namespace) : undefined;
}

/** The documents in one parsed value: a list gives its items, and a kind that Stowage does not read gives none. */
export function toDocuments(value: unknown, source: Source, namespace: string): Document[] {
  if (!isRecord(value)) return [];
  const { items } = value;
  if (Array.isArray(items)) return items.flatMap((item) => toDocuments(typedBy(value, item), source, namespace));
  try {
    const object = toObject(value, namespace, () => String(source.line));
    return object ? [{ object, source }] : [];
  } catch (error) {
    throw error instanceof FieldError ? new InputError(error.message, source, error.path) : error;
  }
}
