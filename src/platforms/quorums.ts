// Recognises the programs that need a majority of their replicas, in a plain StatefulSet.
import type { Container } from '../model/objects.ts';
import { podLabelsOf, podSpecOf, type Workload } from '../model/pod.ts';

interface Program {
  name: string;
  /** The last step of the image's path. */
  image: RegExp;
  /** A word that a label's value or the workload's name must hold, where the image also runs members that do not vote. */
  role?: RegExp;
  /** Whether it votes only when it keeps data of its own. */
  needsClaims?: boolean;
}

const PROGRAMS: Program[] = [
  { name: 'etcd', image: /^etcd(-(amd64|arm64))?$/ },
  { name: 'ZooKeeper', image: /^(cp-|kubernetes-)?zookeeper$/ },
  { name: 'ClickHouse Keeper', image: /^clickhouse-keeper$/ },
  { name: 'Consul', image: /^consul(-enterprise)?$/, role: /\b(server|consul)$/ },
  { name: 'Vault with integrated storage', image: /^(vault(-enterprise)?|openbao)$/, needsClaims: true },
  { name: 'Sentinel', image: /^(redis|valkey)-sentinel$/ },
  { name: 'a Kafka controller', image: /^(cp-)?kafka$/, role: /\bcontroller\b/ },
  { name: 'NATS JetStream', image: /^nats$/, needsClaims: true },
  { name: 'RabbitMQ', image: /^rabbitmq$/, needsClaims: true },
  {
    name: 'a MongoDB replica set',
    image: /^(mongo|mongodb(-community-server)?|percona-server-mongodb)$/,
    needsClaims: true,
  },
  { name: 'Galera', image: /^(mariadb-galera|percona-xtradb-cluster)$/ },
  {
    name: 'a master-eligible search node',
    image: /^(elasticsearch|opensearch)$/,
    role: /\b(master|cluster-manager)\b/,
  },
];

function programOf({ image = '' }: Container): string {
  return image.replace(/@.*/, '').replace(/^.*\//, '').replace(/:.*/, '');
}

function usesClaims(workload: Workload): boolean {
  return (
    Boolean(workload.spec?.stateful?.claims.length) ||
    (podSpecOf(workload).volumes ?? []).some((each) => each.persistentVolumeClaim)
  );
}

/** Only the first container counts, as agents run the same images beside any application. Sentinel is always a sidecar. */
export function recognisesQuorum(workload: Workload): string | undefined {
  if (!workload.controller.stableIdentity || workload.spec?.operated) return undefined;
  const { containers = [] } = podSpecOf(workload);
  const words = [workload.ref.name, ...Object.values(podLabelsOf(workload))];
  const hasClaims = usesClaims(workload);
  const sentinel = containers.find(
    (each) => /sentinel$/.test(each.name ?? '') && /^(redis|valkey)/.test(programOf(each)),
  );
  const main = sentinel ?? containers[0];
  const image = sentinel ? 'redis-sentinel' : programOf(main ?? {});
  const program = PROGRAMS.find(
    ({ image: pattern, role, needsClaims }) =>
      pattern.test(image) && (!role || words.some((word) => role.test(word))) && (!needsClaims || hasClaims),
  );
  return program && `It is taken for a quorum because its container ${main?.name} runs ${program.name}.`;
}
