/** Compares `explain` with kube-scheduler on in-tree volumes and generic ephemeral volumes. */
import { startControlPlane } from '../support/control-plane.ts';
import { volumeKindsCase } from '../support/random/volume-kinds-case.ts';
import { SchedulerOracle } from '../support/scheduler-oracle.ts';
import { indexes } from './comparison.ts';
import type { Comparison, Disagreement } from './comparison.ts';
import { scheduling } from './scheduling.ts';

const CLUSTERS = 10;
const PODS_EACH = 15;

export const volumeKinds: Comparison = {
  name: 'volume-kinds',
  replay: (saved) => scheduling.replay(saved),
  async run({ seed, size }) {
    const plane = await startControlPlane();
    const oracle = new SchedulerOracle(plane);
    const cases: Disagreement[] = [];
    let messages = '';
    try {
      for (const index of indexes(CLUSTERS, size)) {
        const generated = volumeKindsCase(seed, index, PODS_EACH);
        const dump = await oracle.load(generated);
        for (const probe of generated.probes) {
          const recorded = { pod: probe.metadata.name, answer: await oracle.ask(probe) };
          const each = { id: `${index}-${recorded.pod}`, items: [...dump, probe], recorded };
          cases.push({ ...each, differences: scheduling.replay(each) });
          messages += recorded.answer?.message ?? '';
        }
      }
    } finally {
      oracle.stop();
      await plane.stop();
    }
    const disagreements = cases.filter(({ differences }) => differences.length > 0);
    return {
      figures: [
        `${cases.length - disagreements.length} of ${cases.length} pods with in-tree or ephemeral volumes agree`,
      ],
      disagreements,
      gaps: messages.includes('max volume count') ? [] : ['no pod meets an attach limit'],
    };
  },
};
