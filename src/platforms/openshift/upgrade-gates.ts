// What makes the cluster version operator refuse an update, or never finish it.
import { aboutOf, type Document, type Documents } from '../../model/document.ts';
import type { Condition, KubeObject } from '../../model/objects.ts';
import { listOf } from '../../model/words.ts';
import { STATUS_GROUP } from '../node-groups/kinds.ts';
import type { Gate } from '../upgrade-plan.ts';
import { CONFIG_GROUP } from './config.ts';
import type { AdminKeys, ClusterVersion, Conditions } from './upgrade-kinds.ts';
import { machineConfigPools } from './upgrade-pools.ts';

/** From one minor release to another. Both are the same for a patch. */
export interface Hop {
  from: number | undefined;
  to: number | undefined;
  isMinor: boolean;
}

/** The minor release on the scale of 4.x, where 5.0 counts as 4.23. */
export function minorOf(version: string | undefined): number | undefined {
  const [, major, minor] = /^v?([45])\.(\d+)/.exec(version ?? '') ?? [];
  return major === undefined ? undefined : Number(minor) + (major === '5' ? 23 : 0);
}

export function clusterVersionIn(documents: Documents): Document<ClusterVersion> | undefined {
  return documents.of<ClusterVersion>('ClusterVersion', CONFIG_GROUP)[0];
}

function conditionOf({ status }: KubeObject<unknown, Conditions>, type: string, value: string): Condition | undefined {
  return status?.conditions?.find((each) => each.type === type && each.status === value);
}

function withReason({ type, status, reason }: Condition): string {
  return `${type}=${status}${reason ? ` (${reason})` : ''}`;
}

function operatorGates(documents: Documents, { isMinor }: Hop): Gate[] {
  return documents.of<KubeObject<unknown, Conditions>>('ClusterOperator', CONFIG_GROUP).flatMap((document) => {
    const { object } = document;
    const broken = conditionOf(object, 'Available', 'False') ?? conditionOf(object, 'Degraded', 'True');
    const found = broken ?? (isMinor ? conditionOf(object, 'Upgradeable', 'False') : undefined);
    if (!found) return [];
    return {
      about: aboutOf(document),
      message: `It is ${withReason(found)}, so ${broken ? 'the update stalls when it reaches this operator' : 'a minor update is refused'}.`,
      remedy: `Resolve what the condition's message says: oc describe clusteroperator ${object.metadata.name}`,
    };
  });
}

function poolGates(documents: Documents): Gate[] {
  return machineConfigPools(documents)
    .filter(({ object }) => conditionOf(object, 'Degraded', 'True'))
    .map((document) => ({
      about: aboutOf(document),
      message: 'It is Degraded, which stalls the machine-config operator in any update.',
      remedy: `Repair its degraded nodes or its configuration: oc describe machineconfigpool ${document.object.metadata.name}`,
    }));
}

/** The gates of this release that are not acknowledged. Undefined if the input does not tell. */
function missingAcks(documents: Documents, { from }: Hop): { document: Document; keys: string[] } | undefined {
  const named = (name: string): Document<AdminKeys> | undefined =>
    documents.named('AdminKeys', STATUS_GROUP, undefined, name);
  const [document, acks] = [named('admin-gates'), named('admin-acks')?.object.keys ?? []];
  const applies = (key: string): boolean =>
    key.startsWith('ack-') && (from === undefined || minorOf(key.slice(4)) === from);
  return (
    document && { document, keys: (document.object.keys ?? []).filter((key) => applies(key) && !acks.includes(key)) }
  );
}

const ACK = 'Check what each gate asks, then set its key to "true" in the ConfigMap openshift-config/admin-acks.';

function ackGates(documents: Documents, hop: Hop): Gate[] {
  const missing = hop.isMinor ? missingAcks(documents, hop) : undefined;
  if (!missing?.keys.length) return [];
  const about = {
    ref: { kind: 'ConfigMap', namespace: 'openshift-config', name: 'admin-acks' },
    source: missing.document.source,
  };
  return [{ about, message: `It lacks ${listOf(missing.keys)}, so a minor update is refused.`, remedy: ACK }];
}

/** Its Upgradeable condition repeats the others, so that counts only for what they do not show. */
function versionGates(documents: Documents, hop: Hop, hasOthers: boolean): Gate[] {
  const document = clusterVersionIn(documents);
  if (!document) return [];
  const { object } = document;
  const about = aboutOf(document);
  const unmanaged = object.spec?.overrides?.filter((each) => each.unmanaged).map(({ name = '' }) => name) ?? [];
  if (unmanaged.length > 0 && (hop.isMinor || (hop.from ?? 0) <= 21))
    return [
      {
        about,
        message: `It leaves ${listOf(unmanaged)} unmanaged, so the update is refused.`,
        remedy: 'Remove spec.overrides.',
      },
    ];
  return hop.isMinor ? minorGates(document, missingAcks(documents, hop) !== undefined, hasOthers) : [];
}

function minorGates(document: Document<ClusterVersion>, knowsAcks: boolean, hasOthers: boolean): Gate[] {
  const { object } = document;
  const about = aboutOf(document);
  const refusal = conditionOf(object, 'Upgradeable', 'False');
  const isAck = refusal?.reason === 'AdminAckRequired';
  if (refusal && !(isAck ? knowsAcks : hasOthers && refusal.reason !== 'MultipleReasons')) {
    const remedy = isAck ? ACK : "Resolve what the condition's message says: oc adm upgrade";
    return [{ about, message: `It is ${withReason(refusal)}, so a minor update is refused.`, remedy }];
  }
  if (!conditionOf(object, 'Progressing', 'True')) return [];
  return [
    { about, message: 'An update is under way, so a minor update is refused.', remedy: 'Wait until it has ended.' },
  ];
}

function maxVersionOf({ metadata: { annotations = {} } }: KubeObject): string | undefined {
  const written = annotations['operatorframework.io/properties'] ?? annotations['olm.properties'] ?? '';
  const property = written.split('}').find((each) => each.includes('olm.maxOpenShiftVersion'));
  return property && /"value"\s*:\s*"?([^",\s]*)/.exec(property)?.[1];
}

function installedOperatorGates(documents: Documents, { to, isMinor }: Hop): Gate[] {
  return documents.of('ClusterServiceVersion', 'operators.coreos.com').flatMap((document) => {
    const most = maxVersionOf(document.object);
    if (!isMinor || to === undefined || most === undefined || document.object.metadata.labels?.['olm.copiedFrom'])
      return [];
    if ((minorOf(most) ?? -1) >= to) return [];
    return {
      about: aboutOf(document),
      message: `Its olm.maxOpenShiftVersion is ${most}, so a minor update is refused.`,
      remedy: 'Update the operator first, through spec.channel of its Subscription.',
    };
  });
}

export function openShiftGates(documents: Documents, hop: Hop): Gate[] {
  const operators = operatorGates(documents, hop);
  return [
    ...versionGates(documents, hop, operators.length > 0),
    ...ackGates(documents, hop),
    ...operators,
    ...installedOperatorGates(documents, hop),
    ...poolGates(documents),
  ];
}

/** How long its earlier updates took. The oldest entry is the installation. */
export function pastUpdateSeconds(documents: Documents): number[] {
  const history = clusterVersionIn(documents)?.object.status?.history?.slice(0, -1) ?? [];
  return history
    .filter(({ state }) => state === 'Completed')
    .map(({ startedTime = '', completionTime = '' }) => (Date.parse(completionTime) - Date.parse(startedTime)) / 1000)
    .filter((seconds) => seconds > 0)
    .slice(0, 5);
}
