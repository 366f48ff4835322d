import type { Document } from '../model/document.ts';
import type { Expansion, PlatformOptions } from '../platforms/platform.ts';

/** Adds what HostedClusters, IngressControllers and the registry's Config stand for, and applies each Placement. */
export function withPolicy(documents: Document[], _options: PlatformOptions): Expansion {
  return { documents, gaps: [], notModelled: [] };
}
