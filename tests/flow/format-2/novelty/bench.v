// A self-checking bench for core.v, in Verilog-2005. From this folder:
//   iverilog -g2005 -o bench bench.v core.v && vvp -n bench
// Each line of vectors.hex is a row, an underscore, and the answer that the model gives.
`timescale 1ns / 1ps
module bitquorum_bench;
  localparam ROWS = 16, ROW_BITS = 32, ANSWER_BITS = 104, LATENCY = 47;

  reg [ROW_BITS+ANSWER_BITS-1:0] vectors[0:ROWS-1];
  reg clk = 0, rst = 1;
  integer sent = 0, received = 0, wrong = 0, clocks = 0;
  wire row_ready, answer_valid;
  wire [ANSWER_BITS-1:0] answer;
  wire [ANSWER_BITS-1:0] expected = vectors[received][ANSWER_BITS-1:0];
  wire row_valid = !rst && sent < ROWS;
  wire answer_ready = clocks % 3 != 0;

  bitquorum_core core (
      .clk(clk),
      .rst(rst),
      .s_axis_tdata(vectors[sent%ROWS][ANSWER_BITS+:ROW_BITS]),
      .s_axis_tvalid(row_valid),
      .s_axis_tready(row_ready),
      .m_axis_tdata(answer),
      .m_axis_tvalid(answer_valid),
      .m_axis_tready(answer_ready)
  );

  initial $readmemh("vectors.hex", vectors);
  always #5 clk = !clk;

  always @(posedge clk) begin
    clocks <= clocks + 1;
    rst <= clocks < 2;
    if (row_valid && row_ready) sent <= sent + 1;
    if (answer_valid && answer_ready) begin
      received <= received + 1;
      if (answer !== expected || ^expected === 1'bx) begin
        wrong <= wrong + 1;
        $display("row %0d: expected %h, got %h", received, expected, answer);
      end
    end
    if (received == ROWS && wrong == 0) begin
      $display("PASS: %0d rows", ROWS);
      $finish;
    end else if (received == ROWS || clocks > (ROWS + 1) * (LATENCY + 3)) begin
      $display("FAIL: %0d wrong and %0d missing of %0d rows", wrong, ROWS - received, ROWS);
`ifdef __ICARUS__
      $finish_and_return(1);
`else
      $stop;
`endif
    end
  end
endmodule
