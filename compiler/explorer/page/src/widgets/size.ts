// A hook that observes an element's size.

import type { RefObject } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

/** Returns the size of `element`, and re-renders when it changes. */
export function useSize(element: RefObject<Element | null>): { width: number; height: number } {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const observer = new ResizeObserver(() =>
      setSize({ width: target.clientWidth, height: target.clientHeight }),
    );
    observer.observe(target);
    return () => observer.disconnect();
  }, []);
  return size;
}
