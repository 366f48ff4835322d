// The scheduler's configuration and the API server's version come in several wrappings, and none has a name.
import yaml from 'js-yaml';
import { isRecord } from '../../model/decode.ts';
import { groupOf } from '../../model/document.ts';
import { valueAt } from '../../model/patch.ts';
import { DEFAULT_SCHEDULER } from '../../model/profile.ts';
import { SCHEDULER_GROUP, VERSION_GROUP } from '../../model/schema/scheduler.ts';

type Raw = Record<string, unknown>;

const CONFIGURATION = 'KubeSchedulerConfiguration';

function isConfiguration(value: unknown): value is Raw {
  return (
    isRecord(value) &&
    value['kind'] === CONFIGURATION &&
    groupOf({ apiVersion: String(value['apiVersion']) }) === SCHEDULER_GROUP
  );
}

function parsed(text: unknown): unknown {
  if (typeof text !== 'string' || !text.includes(CONFIGURATION)) return undefined;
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
  return Object.values(data).map(parsed).find(isConfiguration);
}

/** What `/version`, `kubectl version -o json` or a support bundle says of the server. */
function serverVersion(value: Raw): Raw | undefined {
  const info = value['serverVersion'] ?? value['info'] ?? value;
  if (value['kind'] || !isRecord(info) || !('major' in info) || typeof info['gitVersion'] !== 'string')
    return undefined;
  const { gitVersion } = info;
  return { apiVersion: `${VERSION_GROUP}/v1`, kind: 'ServerVersion', metadata: { name: 'cluster' }, gitVersion };
}

/** The value as an object, if it is or holds either. A configuration is named after its schedulers. */
export function asConfiguration(value: Raw): Raw | undefined {
  const found = isConfiguration(value) ? value : inConfigMap(value);
  if (!found) return serverVersion(value);
  const profiles: unknown[] = Array.isArray(found['profiles']) ? found['profiles'] : [];
  const names = profiles.map((each) => valueAt(each, ['schedulerName'])).filter((name) => typeof name === 'string');
  return { ...found, metadata: { name: names.join('.') || DEFAULT_SCHEDULER } };
}
