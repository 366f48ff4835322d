// The scheduler's configuration, the autoscaler's status, OpenShift's admin acks and monitoring settings, and the API server's version come in wrappings, and are no objects of their own.
import yaml from 'js-yaml';
import { isRecord } from '../../model/decode.ts';
import { groupOf } from '../../model/document.ts';
import { valueAt } from '../../model/patch.ts';
import { DEFAULT_SCHEDULER } from '../../model/profile.ts';
import { SCHEDULER_GROUP, VERSION_GROUP } from '../../model/schema/scheduler.ts';

import { STATUS_GROUP } from '../../platforms/node-groups/kinds.ts';
import { MONITORING_CONFIGS } from '../../platforms/openshift/monitoring.ts';

type Raw = Record<string, unknown>;

const CONFIGURATION = 'KubeSchedulerConfiguration';

function isConfiguration(value: unknown): value is Raw {
  return (
    isRecord(value) &&
    value['kind'] === CONFIGURATION &&
    groupOf({ apiVersion: String(value['apiVersion']) }) === SCHEDULER_GROUP
  );
}

function parsed(text: unknown, word: string): unknown {
  if (typeof text !== 'string' || !text.includes(word)) return undefined;
  try {
    return yaml.load(text, { schema: yaml.CORE_SCHEMA, json: true });
  } catch {
    // It only mentions the kind, as a script or a template may.
    return undefined;
  }
}

function inConfigMap({ apiVersion, kind, metadata, data }: Raw): Raw | undefined {
  if (kind !== 'ConfigMap' || apiVersion !== 'v1' || !isRecord(data) || !isRecord(metadata)) return undefined;
  // OpenShift keeps its earlier revisions beside the current one.
  if (metadata['namespace'] === 'openshift-kube-scheduler' && metadata['name'] !== 'config') return undefined;
  return Object.values(data)
    .map((text) => parsed(text, CONFIGURATION))
    .find(isConfiguration);
}

/** What `/version`, `kubectl version -o json` or a support bundle says of the server. */
function serverVersion(value: Raw): Raw | undefined {
  const info = value['serverVersion'] ?? value['info'] ?? value;
  if (value['kind'] || !isRecord(info) || !('major' in info) || typeof info['gitVersion'] !== 'string')
    return undefined;
  const { gitVersion } = info;
  return { apiVersion: `${VERSION_GROUP}/v1`, kind: 'ServerVersion', metadata: { name: 'cluster' }, gitVersion };
}

/** The cluster autoscaler's status is YAML from 1.30 on, and text before. Both give each group's name, then its sizes. */
function autoscalerStatus(value: Raw): Raw | undefined {
  if (value['kind'] !== 'ConfigMap' || valueAt(value, ['metadata', 'name']) !== 'cluster-autoscaler-status')
    return undefined;
  const status = String(valueAt(value, ['data', 'status']));
  const listed = status.includes('nodeGroups:')
    ? (valueAt(parsed(status, 'nodeGroups'), ['nodeGroups']) as Raw[] | undefined)?.map((each) => [
        each['name'],
        valueAt(each, ['health', 'minSize']),
        valueAt(each, ['health', 'maxSize']),
      ])
    : [...status.matchAll(/Name:\s+(\S+)\s+Health:.*?minSize=(\d+), maxSize=(\d+)/g)].map((match) => match.slice(1));
  const groups = (listed ?? []).map(([name, min, max]) => ({
    name: String(name),
    min: Number(min ?? 0),
    max: Number(max ?? 0),
  }));
  return {
    apiVersion: `${STATUS_GROUP}/v1`,
    kind: 'AutoscalerStatus',
    metadata: { name: 'cluster-autoscaler-status' },
    groups,
  };
}

/** OpenShift's ConfigMaps of what an administrator must acknowledge before an upgrade, and of what they have. */
function adminKeys({ kind, metadata, data }: Raw): Raw | undefined {
  const name = valueAt(metadata, ['name']);
  if (kind !== 'ConfigMap' || (name !== 'admin-gates' && name !== 'admin-acks')) return undefined;
  const entries = Object.entries(isRecord(data) ? data : {});
  const keys = entries.flatMap(([key, text]) => (name === 'admin-gates' || String(text) === 'true' ? key : []));
  return { apiVersion: `${STATUS_GROUP}/v1`, kind: 'AdminKeys', metadata: { name }, keys };
}

/** Its config.yaml becomes the spec. Text that is no YAML stays as it is, for the decoder to refuse. */
function monitoringConfig({ kind, metadata, data }: Raw): Raw | undefined {
  if (kind !== 'ConfigMap' || !isRecord(metadata)) return undefined;
  const [namespace] = [...MONITORING_CONFIGS].find(([, name]) => name === metadata['name']) ?? [];
  if (!namespace || (metadata['namespace'] ?? namespace) !== namespace) return undefined;
  const text = valueAt(data, ['config.yaml']) ?? '';
  const spec = typeof text === 'string' && /^\s*[^#\s]/m.test(text) ? (parsed(text, '') ?? 'invalid') : {};
  return { apiVersion: `${STATUS_GROUP}/v1`, kind: 'MonitoringConfig', metadata: { ...metadata, namespace }, spec };
}

/** The value as an object, if it is or holds one of these. A configuration is named after its schedulers. */
export function asConfiguration(value: Raw): Raw | undefined {
  const found = isConfiguration(value) ? value : inConfigMap(value);
  if (!found) return autoscalerStatus(value) ?? adminKeys(value) ?? monitoringConfig(value) ?? serverVersion(value);
  const profiles: unknown[] = Array.isArray(found['profiles']) ? found['profiles'] : [];
  const names = profiles.map((each) => valueAt(each, ['schedulerName'])).filter((name) => typeof name === 'string');
  return { ...found, metadata: { name: names.join('.') || DEFAULT_SCHEDULER } };
}
