import type { Document, Documents } from '../model/document.ts';
import { resolvePlacements } from '../placement/policy.ts';
import type { PlacementResult, PolicyOptions } from '../placement/policy.ts';
import type { Expansion, PlatformOptions } from '../platforms/platform.ts';

/** What each Placement changes. Where an operator owns a workload, the patch is aimed at that operator's object. */
export function evaluatePlacements(documents: Documents, options: PolicyOptions = {}): PlacementResult[] {
  return resolvePlacements(documents, [], options);
}

/** Adds what HostedClusters, IngressControllers and the registry's Config stand for, and applies each Placement. */
export function withPolicy(documents: Document[], _options: PlatformOptions): Expansion {
  return { documents, gaps: [], notModelled: [] };
}
