import type { Document } from '../model/document.ts';
import type { Expansion, PlatformOptions } from './platform.ts';

/** Adds the nodes and components that a preset, Topology or install-config describes. */
export function withShape(documents: Document[], _options: PlatformOptions): Expansion {
  return { documents, gaps: [], notModelled: [] };
}
