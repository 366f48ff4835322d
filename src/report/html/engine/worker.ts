// Runs in the page's Worker. The first message brings the cluster, and each later one a question.
import { fromDifferences } from '../differences.ts';
import { type EmbeddedCluster, unpack } from '../page-data.ts';
import { type Questions, questionsAbout } from './questions.ts';

export interface Asked {
  id: number;
  name: keyof Questions;
  argument: unknown;
}

let loaded: Promise<Questions> | undefined;

async function load(packed: string): Promise<Questions> {
  const { documents, gaps, options } = JSON.parse(await unpack(packed)) as EmbeddedCluster;
  return questionsAbout({ input: { documents: fromDifferences(documents), gaps, notices: [] }, options });
}

async function answer({ id, name, argument }: Asked): Promise<void> {
  try {
    const result = (await loaded!)[name](argument as never);
    postMessage({ id, json: JSON.stringify(result) });
  } catch (error) {
    postMessage({ id, error: (error as Error).message });
  }
}

addEventListener('message', ({ data }: MessageEvent<string | Asked>) => {
  if (typeof data === 'string') loaded = load(data);
  else void answer(data);
});
