// What the page embeds, and what it asks of the engine.
import type { Report } from '../../check/check.ts';
import type { FleetCluster } from '../../check/fleet.ts';
import type { Matrix } from '../../check/matrix.ts';
import type { Waiver } from '../../check/waivers.ts';
import type { Input } from '../../model/document.ts';
import type { Options } from '../../prepare/prepare.ts';
import type { Differences } from './differences.ts';

export type PageReport = Report & { matrix?: Matrix; clusters?: FleetCluster[] };

export interface PageCluster {
  input: Input;
  options: Options & { waivers?: readonly Waiver[] };
}

export type EmbeddedCluster = Pick<Input, 'gaps'> & Pick<PageCluster, 'options'> & { documents: Differences };

/** The ids of the elements that hold each part, as gzip in base64. */
export type PagePart = 'report' | 'cluster' | 'engine';

export async function unpack(packed: string): Promise<string> {
  const binary = atob(packed);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).text();
}
