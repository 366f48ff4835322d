import { FieldError, fields, flag, integer, list, oneOf, text } from '../model/decode.ts';
import type { Decoder } from '../model/decode.ts';
import type { Document, Documents } from '../model/document.ts';
import type { KubeObject, LabelSelector, Toleration } from '../model/objects.ts';
import { defineKind } from '../model/schema/kind.ts';
import type { Kind } from '../model/schema/kind.ts';
import { labelSelector } from '../model/schema/metadata.ts';
import { tolerations } from '../model/schema/pod.ts';

export const MODES = ['Allow', 'Prefer', 'Require'] as const;
export const SPREADS = ['Zone', 'Node'] as const;
export const PROFILES = ['HostedControlPlane'] as const;
export const REPLICA_RULES = ['PerNode', 'Topology'] as const;
export const MAX_REPLICAS = 2 ** 31 - 1;
export const DNS_LABEL = '^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$';

export interface PlacementSpec {
  workloads: { namespaces: string[]; selector?: LabelSelector };
  nodes?: LabelSelector;
  mode?: (typeof MODES)[number];
  exclusive?: boolean;
  replicas?: (typeof REPLICA_RULES)[number] | number;
  spread?: (typeof SPREADS)[number];
  profile?: (typeof PROFILES)[number];
  /** For taints that cannot be read from the nodes. */
  tolerations?: Toleration[];
}

export interface Placement extends KubeObject<PlacementSpec> {
  spec: PlacementSpec;
}

const namespace: Decoder<string> = (value) => {
  const name = text(value);
  if (!new RegExp(DNS_LABEL).test(name)) throw new FieldError('is not the name of a namespace; patterns are not read');
  return name;
};

const workloads = fields<PlacementSpec['workloads']>(
  { namespaces: list(namespace), selector: labelSelector },
  {
    required: ['namespaces'],
    unknown: 'refuse',
    check: ({ namespaces }) => {
      if (namespaces.length === 0) throw new FieldError('must name at least one namespace', 'namespaces');
    },
  },
);

const replicas: Decoder = (value) => {
  if (typeof value !== 'string') return integer(0, MAX_REPLICAS)(value);
  if (REPLICA_RULES.some((rule) => rule === value)) return value;
  throw new FieldError('expected PerNode, Topology or a number without quotes');
};

function checkSpec(spec: PlacementSpec): void {
  if (spec.nodes && !spec.mode && !spec.profile) throw new FieldError('nodes needs a mode: Allow, Prefer or Require');
  if (spec.mode && !spec.nodes && !spec.profile) throw new FieldError('needs nodes, or a profile', 'mode');
  if (spec.exclusive && !spec.nodes) throw new FieldError('needs nodes to taint', 'exclusive');
  if ([spec.nodes, spec.profile, spec.replicas, spec.spread].every((field) => field === undefined)) {
    throw new FieldError('asks for nothing; give nodes and a mode, a profile, replicas or spread');
  }
}

const spec = fields<PlacementSpec>(
  {
    workloads,
    nodes: labelSelector,
    mode: oneOf(...MODES),
    exclusive: flag,
    replicas,
    spread: oneOf(...SPREADS),
    profile: oneOf(...PROFILES),
    tolerations,
  },
  { required: ['workloads'], unknown: 'refuse', check: checkSpec },
);

function checkName({ metadata }: KubeObject): void {
  if ((metadata.name?.length ?? 0) > 63) {
    throw new FieldError('must be at most 63 characters, as it is the value of a taint', 'metadata', 'name');
  }
}

export const PLACEMENT_KIND: Kind = defineKind(
  'Placement.stowage.dev',
  'Cluster',
  { spec },
  { required: ['metadata', 'spec'], ignored: ['status'], unknown: 'refuse', check: checkName },
);

export function placementsIn(documents: Documents): readonly Document<Placement>[] {
  return documents.of<Placement>(PLACEMENT_KIND.kind, PLACEMENT_KIND.group);
}
