// The zones and nodes, and the search for a node or workload.
import type { VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Finding } from '../../../check/findings.ts';
import type { PlannedNode } from '../../../commands/plan.ts';
import type { DisruptionStep } from '../../../commands/simulate.ts';
import { compareText, groupBy, memo } from '../../../model/collections.ts';
import { refKey } from '../../../model/document.ts';
import { count } from '../../../model/words.ts';
import type { Layout } from '../engine/questions.ts';
import { Bar, LongList, Plain, Sign } from './parts.tsx';
import { toSteps, toWorkload, zoneLoss } from './route.ts';

interface Shown {
  layout: Layout;
  findings: readonly Finding[];
  /** The steps of the scenario in view. */
  steps: DisruptionStep[];
}

const PROBLEMS: Record<string, string> = {
  'drain-blocked': 'Its drain never ends',
  'drain-loops': 'Pods return to it in a drain',
  'drain-strands': 'Its drain leaves pods Pending',
  'quorum-lost': 'A quorum depends on it',
  outage: 'A workload depends on it',
  'no-failover-room': 'Its pods may find no room',
};

/** The findings are in order, so the first for each node is its worst. */
function worstByNode(findings: readonly Finding[]): Map<string, Finding> {
  const worst = new Map<string, Finding>();
  for (const finding of findings.filter(({ rule, severity }) => rule in PROBLEMS && severity !== 'note'))
    for (const node of finding.nodes) memo(worst, node, () => finding);
  return worst;
}

function NodeCard({
  node,
  problem,
  before,
  isChosen,
}: {
  node: PlannedNode;
  problem: Finding | undefined;
  before: DisruptionStep[];
  isChosen: boolean;
}): VNode {
  const { name, roles, allocatable, requested } = node;
  const step = problem?.rule.startsWith('drain') ? { drain: name } : { lose: name };
  const used = (resource: 'cpu' | 'memory', label: string): VNode => {
    const share = requested[resource] / allocatable![resource];
    return (
      <span class="quiet">
        {label} {Math.round(100 * share)}%<Bar share={share} />
      </span>
    );
  };
  return (
    <a class={`node ${problem?.severity ?? ''}`} href={toSteps([...before, step])} aria-current={isChosen || undefined}>
      <b>
        <Plain text={name} />
      </b>
      <span class="quiet">
        <Plain text={[...roles, count(requested.pods, 'pod')].join(', ')} />
      </span>
      {allocatable && used('cpu', 'CPU')}
      {allocatable && used('memory', 'Memory')}
      {problem && (
        <span>
          <Sign tone={problem.severity} />
          {PROBLEMS[problem.rule]}
        </span>
      )}
    </a>
  );
}

export function ClusterMap({ layout, findings, steps }: Shown): VNode {
  const [query, setQuery] = useState('');
  const [adds, setAdds] = useState(false);
  const worst = useMemo(() => worstByNode(findings), [findings]);
  const wanted = query.trim().toLowerCase();
  const zones = [...groupBy(layout.nodes, ({ zone }) => zone ?? '')].sort(([a], [b]) => compareText(a, b));
  const workloads = wanted
    ? layout.workloads.filter(({ object }) => refKey(object).toLowerCase().includes(wanted))
    : [];
  const before = adds ? steps : [];
  const chosen = new Set(steps.flatMap((step) => Object.values(step)));
  const rank = ({ name }: PlannedNode): number =>
    layout.nodes.length > 30 && worst.get(name)?.severity === 'error' ? 0 : 1;
  return (
    <>
      <p class="actions">
        <label class="search">
          Find a workload or node{' '}
          <input type="search" value={query} onInput={({ currentTarget }) => setQuery(currentTarget.value)} />
        </label>
        <a href="#upgrade">Upgrade every node</a>
      </p>
      <p class="actions">
        <label>
          <input type="checkbox" checked={adds} onChange={() => setAdds(!adds)} /> Add each choice to the scenario in
          view
        </label>
      </p>
      {wanted && <p role="status">{count(workloads.length, 'workload')} found.</p>}
      {workloads.length > 0 && (
        <LongList
          items={workloads}
          first={12}
          kind="lines"
          row={({ object }) => (
            <a href={toWorkload(object)}>
              <Plain text={refKey(object)} />
            </a>
          )}
        />
      )}
      <div class="zones">
        {zones.map(([zone, all]) => {
          const nodes = all.filter(({ name }) => name.toLowerCase().includes(wanted)).sort((a, b) => rank(a) - rank(b));
          const title = <Plain text={zone ? `Zone ${zone}` : zones.length > 1 ? 'No zone' : 'Nodes'} />;
          return (
            nodes.length > 0 && (
              <div class="zone">
                <h3>
                  {title}
                  {zone && zones.length > 1 && (
                    <a href={toSteps([...before, zoneLoss(zone)])}>
                      Lose zone <Plain text={zone} />
                    </a>
                  )}
                </h3>
                <LongList
                  items={nodes}
                  first={12}
                  kind="nodes"
                  row={(node) => (
                    <NodeCard
                      node={node}
                      problem={worst.get(node.name)}
                      before={before}
                      isChosen={chosen.has(node.name)}
                    />
                  )}
                />
              </div>
            )
          );
        })}
      </div>
    </>
  );
}
