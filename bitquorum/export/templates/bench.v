// A self-checking bench for core.v, in Verilog-2005. From this folder:
//   iverilog -g2005 -o bench bench.v core.v && vvp -n bench
// Each line of vectors.hex is a row, an underscore, and the answer that the model gives.
{% if signal %}
// The rows are the samples of one recording. Only those that end a window have an answer, and the others have zeros.
{% endif %}
{% if probed %}
// A vote can hide a broken member, so each member's scores are compared too, on two wires inside the core.
// A netlist has lost those wires. To check one, define PORTS_ONLY.
{% endif %}
`timescale 1ns / 1ps
module bitquorum_bench;
  localparam ROWS = {{ rows }}, ANSWERS = {{ answers }}, ROW_BITS = {{ row_bits }}, ANSWER_BITS = {{ answer_bits }};
  localparam ROW_CLOCKS = {{ row_clocks }};  // The most for which a row keeps the core busy.

  reg [ROW_BITS+ANSWER_BITS-1:0] vectors[0:ROWS-1];
  reg clk = 0, rst = 1;
  integer sent = 0, received = 0, wrong = 0, wrong_scores = 0, clocks = 0;
  wire row_ready, answer_valid;
  wire [ANSWER_BITS-1:0] answer;
  wire [ANSWER_BITS-1:0] expected = vectors[{{ "%d+%d*" % (signal.window - 1, signal.stride) if signal else "" }}received][ANSWER_BITS-1:0];
{% if interval %}
  // The core has no backpressure, so rows come at its own pace, and every answer is taken at once.
  wire row_valid = !rst && sent < ROWS && clocks % {{ interval }} == {{ 2 % interval }};
  wire answer_ready = 1;
  assign row_ready = 1;
{% else %}
  wire row_valid = !rst && sent < ROWS;
  wire answer_ready = clocks % 3 != 0;
{% endif %}

  {{ top }} core (
      .clk(clk),
      .rst(rst),
      .s_axis_tdata(vectors[sent%ROWS][ANSWER_BITS+:ROW_BITS]),
      .s_axis_tvalid(row_valid),
{% if not interval %}
      .s_axis_tready(row_ready),
      .m_axis_tready(answer_ready),
{% endif %}
{% if is_reloadable %}
      .s_load_tdata(8'd0),
      .s_load_tlast(1'b0),
      .s_load_tvalid(1'b0),
      .s_load_tready(),
      .loaded(),
      .weights(),
{% endif %}
      .m_axis_tdata(answer),
      .m_axis_tvalid(answer_valid)
  );

  initial $readmemh("vectors.hex", vectors);
  always #5 clk = !clk;

  always @(posedge clk) begin
    clocks <= clocks + 1;
    rst <= clocks < 2;
    if (row_valid && row_ready) sent <= sent + 1;
    if (!rst && answer_valid && answer_ready) begin
      received <= received + 1;
      if (answer !== expected || ^expected === 1'bx) begin
        wrong <= wrong + 1;
        $display("row %0d: expected %h, got %h", received, expected, answer);
      end
    end
    if (received == ANSWERS && wrong == 0 && wrong_scores == 0) begin
      $display("PASS: %0d {{ "windows" if signal else "rows" }}", ANSWERS);
      $finish;
    end else if (received == ANSWERS || clocks > ROWS + (ANSWERS + 1) * (ROW_CLOCKS + 3)) begin
      $display("FAIL: %0d wrong and %0d missing of %0d {{ "windows" if signal else "rows" }}", wrong, ANSWERS - received, ANSWERS);
      if (wrong_scores != 0) $display("Inside the core, %0d passes had wrong scores", wrong_scores);
`ifdef __ICARUS__
      $finish_and_return(1);
`else
      $stop;
`endif
    end
  end
{% if probed %}

`ifndef PORTS_ONLY
  localparam PASSES = {{ passes }};
  reg [{{ probe_bits - 1 }}:0] scores[0:ANSWERS*PASSES-1];
  integer probed = 0;

  always @(posedge clk) begin
    if (!rst && core.probe_valid) begin
      probed <= probed + 1;
      if (core.probe_scores !== scores[probed]) begin
        wrong_scores <= wrong_scores + 1;
        $display("row %0d: expected the scores %h, got %h", probed / PASSES, scores[probed], core.probe_scores);
      end
    end
  end

  initial begin
{% for word in probed %}
    scores[{{ loop.index0 }}] = {{ probe_bits }}'h{{ word }};
{% endfor %}
  end
`endif
{% endif %}
endmodule
