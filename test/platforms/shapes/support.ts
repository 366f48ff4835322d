import { check, plan } from '../../../src/index.ts';
import { inputOf as listInput } from '../../support/objects.ts';

export const role = (name: string) => `node-role.kubernetes.io/${name}`;
export const tolerating = (...roles: string[]) => roles.map((name) => ({ key: role(name), operator: 'Exists' }));

export const credentials = (count: number, more = {}) =>
  Array.from({ length: count }, (_, at) => ({
    hostname: `node-${at}`,
    address: `redfish+https://192.0.2.${at + 1}/redfish/v1/Systems/1`,
    username: 'admin',
    password: 'secret',
    ...more,
  }));

/** An install-config with these counts. Two masters alone get fencing. */
export function install(masters: number, arbiters: number, workers: number, more: any = {}) {
  return {
    apiVersion: 'install.openshift.io/v1',
    kind: 'InstallConfig',
    metadata: { name: 'site' },
    controlPlane: {
      replicas: masters,
      ...(masters === 2 && !arbiters && { fencing: { credentials: credentials(2) } }),
    },
    ...(arbiters > 0 && { arbiter: { replicas: arbiters } }),
    compute: [{ name: 'worker', replicas: workers }],
    platform: { none: {} },
    ...more,
  };
}

export const agent = (hosts: object[] = [], more = {}) => ({
  apiVersion: 'agent.openshift.io/v1',
  kind: 'AgentConfig',
  metadata: { name: 'site' },
  hosts,
  ...more,
});

export const topology = (pools: object[], more = {}) => ({
  apiVersion: 'stowage.dev/v1',
  kind: 'Topology',
  metadata: { name: 'site' },
  spec: { pools, ...more },
});

export const config = (kind: string, body: object, group = 'config.openshift.io') => ({
  apiVersion: `${group}/v1`,
  kind,
  metadata: { name: 'cluster' },
  ...body,
});

export const planned = (objects: any[], options = {}) => plan(listInput(objects), options);
export const checked = (objects: any[], options = {}) => check(listInput(objects), options);

export const nodesOf = ({ pods }: ReturnType<typeof plan>, owner: string) =>
  pods.flatMap((pod) => (pod.owner.name === owner ? [pod.node ?? 'Pending'] : [])).sort();

export const serious = ({ findings }: ReturnType<typeof check>) =>
  findings.filter(({ severity }) => severity !== 'note').map(({ rule, object }) => `${rule} ${object.name}`);
