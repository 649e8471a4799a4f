import { Counter, Gauge, Histogram, type Registry } from 'prom-client';

/** Makes metrics whose names start with `shardless_`. */
export class MetricMaker {
  constructor(private readonly registry: Registry) {}

  counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ ...this.about(name, help), labelNames });
  }

  /** Each known value starts at 0, or Prometheus would not see its first increase. */
  counterBy(name: string, help: string, label: string, values: readonly string[]): Counter {
    const counter = this.counter(name, help, [label]);
    for (const value of values) counter.inc({ [label]: value }, 0);
    return counter;
  }

  gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ ...this.about(name, help), labelNames });
  }

  histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ ...this.about(name, help), buckets });
  }

  private about(name: string, help: string): { name: string; help: string; registers: Registry[] } {
    // A zone that `dev` has reloaded takes over from the last one.
    this.registry.removeSingleMetric(`shardless_${name}`);
    return { name: `shardless_${name}`, help, registers: [this.registry] };
  }
}
