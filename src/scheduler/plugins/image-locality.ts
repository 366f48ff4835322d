import { memo } from '../../model/collections.ts';
import type { Features } from '../../model/features.ts';
import type { Node } from '../../model/node.ts';
import type { PodSpec } from '../../model/objects.ts';
import { allContainers } from '../../model/requests.ts';
import { STATIC } from '../declaration.ts';
import type { Context, Plugin, ScorePlugin } from '../framework.ts';

const MIB = 1024 * 1024;
const WORTHLESS = 23 * MIB;
const FULL_PER_CONTAINER = 1000 * MIB;

interface Image {
  size: number;
  nodes: Set<number>;
}

function imagesOn(nodes: readonly Node[]): Map<string, Image> {
  const images = new Map<string, Image>();
  for (const node of nodes) {
    for (const { names = [], sizeBytes = 0 } of node.document.object.status?.images ?? []) {
      for (const name of names)
        memo(images, name, () => ({ size: sizeBytes, nodes: new Set<number>() })).nodes.add(node.index);
    }
  }
  return images;
}

function tagged(image: string): string {
  return image.lastIndexOf(':') > image.lastIndexOf('/') ? image : `${image}:latest`;
}

function imagesOf(spec: PodSpec, { initContainerImages, imageVolumesInScores }: Features): string[] {
  const containers = initContainerImages ? allContainers(spec) : (spec.containers ?? []);
  const mounted = imageVolumesInScores ? (spec.volumes ?? []).flatMap(({ image }) => image?.reference ?? []) : [];
  return [...containers.map(({ image = '' }) => image), ...mounted];
}

function score({ cluster }: Context): ScorePlugin {
  let known: Map<string, Image> | undefined;
  return {
    weight: 1,
    local: ({ spec }) => ((known ??= imagesOn(cluster.nodes)).size > 0 ? imagesOf(spec, cluster.features).join() : ''),
    score: ({ template }, nodes, out) => {
      const images = (known ??= imagesOn(cluster.nodes));
      if (images.size === 0) return 0;
      const used = imagesOf(template.spec, cluster.features);
      const present = used.flatMap((image) => images.get(tagged(image)) ?? []);
      if (present.length === 0) return 0;
      const full = FULL_PER_CONTAINER * used.length;
      for (let at = 0; at < nodes.length; at++) {
        let total = 0;
        for (const image of present) {
          if (image.nodes.has(nodes[at]!)) total += Math.trunc(image.size * (image.nodes.size / cluster.nodes.length));
        }
        out[at] = Math.floor((100 * (Math.min(full, Math.max(WORTHLESS, total)) - WORTHLESS)) / (full - WORTHLESS));
      }
      return out;
    },
  };
}

export const imageLocality: Plugin = {
  name: 'ImageLocality',
  score,
  declares: { ...STATIC, reads: () => (node) => node.document.object.status?.images },
};
