import * as common from '@grafana/grafana-foundation-sdk/common';
import * as grafana from '@grafana/grafana-foundation-sdk/dashboard';
import { DataqueryBuilder } from '@grafana/grafana-foundation-sdk/prometheus';
import { PanelBuilder } from '@grafana/grafana-foundation-sdk/timeseries';
import { PANELS, type Panel } from './panels.ts';

/** A provisioned dashboard can't ask which datasource is meant, so the uid is fixed. */
const DATASOURCE = { type: 'prometheus', uid: 'prometheus' };

export function buildDashboard(): grafana.Dashboard {
  const dashboard = new grafana.DashboardBuilder('Shardless')
    .uid('shardless')
    .tags(['shardless'])
    .refresh('10s')
    .time({ from: 'now-30m', to: 'now' })
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .withVariable(
      new grafana.QueryVariableBuilder('namespace')
        .datasource(DATASOURCE)
        .query('label_values(shardless_ready, namespace)')
        .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
        .includeAll(true)
        .allValue('.*')
        .current({ text: 'All', value: '$__all' }),
    );
  let id = 0;
  for (const [title, panels] of Object.entries(PANELS)) {
    dashboard.withRow(new grafana.RowBuilder(title).id(++id));
    for (const panel of panels) dashboard.withPanel(timeSeries(panel).id(++id));
  }
  return dashboard.build();
}

function timeSeries({ title, description, unit, queries, stacked }: Panel): PanelBuilder {
  const targets = Object.entries(queries).map(([legend, expr], i) =>
    new DataqueryBuilder()
      .refId(String.fromCharCode(65 + i))
      .expr(expr)
      .legendFormat(legend)
      .range(),
  );
  return new PanelBuilder()
    .title(title)
    .description(description)
    .datasource(DATASOURCE)
    .targets(targets)
    .span(12)
    .height(8)
    .unit(unit)
    .min(0)
    .fillOpacity(stacked ? 40 : 8)
    .stacking(new common.StackingConfigBuilder().mode(stacked ? common.StackingMode.Normal : common.StackingMode.None))
    .tooltip(
      new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi).sort(common.SortOrder.Descending),
    )
    .legend(
      new common.VizLegendOptionsBuilder()
        .showLegend(true)
        .displayMode(common.LegendDisplayMode.List)
        .placement(common.LegendPlacement.Bottom),
    );
}
