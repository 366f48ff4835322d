// Recognises the dumps of must-gather and similar tools, and the kind that each of their files holds, by path.
import type { Kind } from '../../model/schema/kind.ts';
import { KINDS } from '../../platforms/kinds.ts';

export type Dump = 'must-gather' | 'support bundle' | 'Insights archive' | 'Sonobuoy result' | 'cluster-info dump';

/** How one tool lays out a dump. Paths have `/` between their parts and before the first. */
interface Layout {
  dump: Dump;
  /** A path that only this tool writes. */
  mark: RegExp;
  /** Paths that say what they hold, in the groups `resource` and, where the path gives them, `group`, `namespace` and `name`. */
  files: RegExp[];
}

const LAYOUTS: Layout[] = [
  {
    dump: 'must-gather',
    mark: /\/cluster-scoped-resources\/(core|[^/]+\.io)\/|\/namespaces\/[^/]+\/(core\/pods|pods\/([^/]+)\/\3)\.yaml$/,
    files: [
      /\/namespaces\/(?<namespace>[^/]+)\/(?<resource>pods)\/(?<name>[^/]+)\/\k<name>\.yaml$/,
      /\/(?:cluster-scoped-resources|namespaces\/[^/]+)\/(?<group>[^/]+)\/(?<resource>[a-z\d]+)(?:\/[^/]+)?\.yaml$/,
    ],
  },
  {
    dump: 'support bundle',
    mark: /\/cluster-resources\/(nodes|namespaces|pods\/[^/]+)\.json$/,
    files: [
      /\/cluster-resources\/custom-resources\/(?<resource>[^./]+)\.(?<group>[^/]+?)(?:\/[^/]+)?\.(?:json|yaml)$/,
      /\/cluster-resources\/(?<resource>[^/]+)(?:\/[^/]+)?(?<!-errors)\.json$/,
    ],
  },
  {
    dump: 'Sonobuoy result',
    mark: /\/resources\/(cluster|ns\/[^/]+)\/(Nodes|Pods|core_v1_(nodes|pods))\.json$/,
    files: [/\/resources\/(?:cluster|ns\/[^/]+)\/(?:(?<group>[^/_]+)_v[^/_]+_)?(?<resource>[A-Za-z]+)\.json$/],
  },
  {
    dump: 'Insights archive',
    mark: /\/config\/(node|clusteroperator|pod\/[^/]+)\/[^/]+\.json$|\/insights-operator\/gathers\.json$/,
    files: [
      /\/config\/(?<resource>node|pod|pdbs|persistentvolumes|machineconfigpools|machines)\/.*\.json$/,
      /\/config\/(?:storage\/)?(?<resource>storageclasses)\/[^/]+\.json$/,
      /\/config\/(?<resource>infrastructure|version)\.json$/,
    ],
  },
  {
    dump: 'cluster-info dump',
    mark: /\/[^/]+\/replication-controllers\.(json|yaml)$/,
    files: [
      /\/(?<resource>nodes|events|replication-controllers|services|daemonsets|deployments|replicasets|pods)\.(?:json|yaml)$/,
    ],
  },
];

const SHORT_NAMES: Record<string, string> = {
  node: 'nodes',
  pod: 'pods',
  pdbs: 'poddisruptionbudgets',
  pvs: 'persistentvolumes',
  pvcs: 'persistentvolumeclaims',
  infrastructure: 'infrastructures',
  version: 'clusterversions',
};

/** What a path in a dump says of its file. */
export interface Contents {
  dump: Dump;
  /** Undefined for a kind that Stowage does not read. */
  kind: Kind | undefined;
  /** Both are set where the file holds one pod. */
  namespace?: string;
  name?: string;
}

export function dumpMarkedBy(path: string): Dump | undefined {
  return LAYOUTS.find(({ mark }) => mark.test(path))?.dump;
}

function kindOf(resource: string, group: string | undefined): Kind | undefined {
  const plain = resource.toLowerCase().replaceAll('-', '');
  const plural = Object.hasOwn(SHORT_NAMES, plain) ? SHORT_NAMES[plain] : plain;
  // They are large, and the status of a PodDisruptionBudget tells all that is read from them.
  if (plural === 'customresourcedefinitions') return undefined;
  // Only `explain` reads them, and they are most of a dump.
  if (plural === 'events') return undefined;
  const wanted = group === 'core' ? '' : group === 'extensions' ? 'apps' : group;
  return KINDS.find((kind) => kind.plural === plural && (wanted === undefined || kind.group === wanted));
}

/** Matches a path against the layout of `dump` or, while that is not known, against every layout. */
export function contentsOf(path: string, dump?: Dump): Contents | undefined {
  for (const layout of LAYOUTS) {
    if (dump && layout.dump !== dump) continue;
    for (const pattern of layout.files) {
      const { resource, group, namespace, name } = pattern.exec(path)?.groups ?? {};
      if (resource) return { dump: layout.dump, kind: kindOf(resource, group), namespace, name };
    }
  }
  return undefined;
}
