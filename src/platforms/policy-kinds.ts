import { REQUIREMENT_KIND } from '../model/requirement.ts';
import type { Kind } from '../model/schema/kind.ts';
import { PLACEMENT_KIND } from '../placement/placement.ts';
import { HOSTED_CLUSTER_KIND } from './hypershift/hosted-cluster.ts';
import { INGRESS_CONTROLLER_KIND } from './openshift/ingress.ts';
import { REGISTRY_CONFIG_KIND } from './openshift/registry.ts';
import { MONITORING_CONFIG_KIND } from './openshift/monitoring.ts';

export const POLICY_KINDS: Kind[] = [
  PLACEMENT_KIND,
  REQUIREMENT_KIND,
  HOSTED_CLUSTER_KIND,
  INGRESS_CONTROLLER_KIND,
  REGISTRY_CONFIG_KIND,
  MONITORING_CONFIG_KIND,
];
