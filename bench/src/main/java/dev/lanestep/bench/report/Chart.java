package dev.lanestep.bench.report;

import dev.lanestep.bench.contender.Entrant;
import dev.lanestep.bench.scenario.Algorithm;
import dev.lanestep.bench.scenario.Scenario;
import dev.lanestep.bench.scenario.Work;
import dev.lanestep.bench.timing.Row;
import java.awt.BasicStroke;
import java.awt.Color;
import java.io.IOException;
import java.nio.file.Path;
import java.text.DecimalFormat;
import java.util.List;
import org.jfree.chart.ChartUtils;
import org.jfree.chart.JFreeChart;
import org.jfree.chart.axis.LogAxis;
import org.jfree.chart.axis.NumberAxis;
import org.jfree.chart.axis.NumberTickUnit;
import org.jfree.chart.plot.XYPlot;
import org.jfree.chart.renderer.xy.XYLineAndShapeRenderer;
import org.jfree.data.xy.XYSeries;
import org.jfree.data.xy.XYSeriesCollection;

/** Draws the throughput of AdamW's bare step on one thread against the size of the tensor. */
public final class Chart {
  private static final List<Entrant> LINES =
      List.of(Entrant.LANESTEP, Entrant.PYTORCH, Entrant.LOOP, Entrant.CEILING);
  private static final List<Color> COLORS =
      List.of(new Color(0x0072B2), new Color(0xD55E00), new Color(0x009E73), Color.GRAY);

  private Chart() {}

  public static void draw(List<Row> rows, Path file) throws IOException {
    XYSeriesCollection data = new XYSeriesCollection();
    XYLineAndShapeRenderer renderer = new XYLineAndShapeRenderer();
    for (int i = 0; i < LINES.size(); i++) {
      Entrant entrant = LINES.get(i);
      XYSeries series = new XYSeries(Table.name(entrant));
      for (Row row : rows) {
        if (isDrawn(row.scenario()) && row.nanos().containsKey(entrant)) {
          double elements = (double) row.scenario().elements();
          series.add(elements, elements / row.time(entrant));
        }
      }
      data.addSeries(series);
      renderer.setSeriesPaint(i, COLORS.get(i));
      renderer.setSeriesStroke(i, new BasicStroke(i == 0 ? 3 : 1.5f));
    }
    LogAxis size = new LogAxis("weights");
    size.setNumberFormatOverride(new DecimalFormat("#,###"));
    size.setRange(10, 2e8);
    size.setTickUnit(new NumberTickUnit(1));
    XYPlot plot = new XYPlot(data, size, new NumberAxis("billion weights a second"), renderer);
    JFreeChart chart = new JFreeChart("AdamW, one tensor, one thread", plot);
    chart.setBackgroundPaint(Color.WHITE);
    ChartUtils.saveChartAsPNG(file.toFile(), chart, 720, 400);
  }

  private static boolean isDrawn(Scenario scenario) {
    return scenario.work() == Work.BARE
        && scenario.algorithm() == Algorithm.ADAMW
        && scenario.threads() == 1
        && scenario.lengths().length == 1;
  }
}
