// The page's side of the Worker.
import { useEffect, useState } from 'preact/hooks';
import { memo, once } from '../../../model/collections.ts';
import type { Questions } from '../engine/questions.ts';
import { type PagePart, unpack } from '../page-data.ts';

type Reply = { id: number; json?: string; error?: string };

export function packedPart(id: PagePart): string {
  return document.getElementById(id)?.textContent ?? '';
}

const waiting = new Map<number, (reply: Reply) => void>();
const answers = new Map<string, Promise<Reply>>();

const started = once(async () => {
  const source = new Blob([await unpack(packedPart('engine'))], { type: 'text/javascript' });
  const worker = new Worker(URL.createObjectURL(source));
  worker.addEventListener('message', ({ data }: MessageEvent<Reply>) => waiting.get(data.id)?.(data));
  worker.addEventListener('error', () => {
    for (const [id, reply] of waiting) reply({ id, error: 'the simulation stopped, perhaps for lack of memory' });
  });
  worker.postMessage(packedPart('cluster'), []);
  return worker;
});

async function ask(name: string, argument: unknown): Promise<Reply> {
  const worker = await started();
  const id = waiting.size;
  return new Promise((resolve) => {
    waiting.set(id, resolve);
    worker.postMessage({ id, name, argument }, []);
  });
}

export interface Answer<T> {
  value?: T;
  error?: string;
}

/** The engine's answer, or nothing while it works. `key` must tell this question from any other of its name. */
export function useAnswer<K extends keyof Questions>(
  name: K,
  key: string,
  ...[argument]: Parameters<Questions[K]>
): Answer<ReturnType<Questions[K]>> {
  const question = `${name} ${key}`;
  const [state, setState] = useState<Answer<ReturnType<Questions[K]>> & { question?: string }>({});
  useEffect(() => {
    let isCurrent = true;
    const show = ({ json, error }: Reply): void => {
      if (isCurrent)
        setState({
          question,
          error,
          value: json === undefined ? undefined : (JSON.parse(json) as ReturnType<Questions[K]>),
        });
    };
    void memo(answers, question, () => ask(name, argument)).then(show);
    return (): void => void (isCurrent = false);
  }, [question]);
  return state.question === question ? state : {};
}
