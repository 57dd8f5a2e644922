// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt | filecheck %s
// RUN: tenon-opt %s --split-input-file -p tenon-lower-to-trt --print-op-generic | tenon-opt --split-input-file | filecheck %s

// CHECK-LABEL: @neg(
// CHECK-NEXT: %y = trt.unary %x operation = NEG
// CHECK-NEXT: func.return %y
func.func @neg(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.neg %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @abs(
// CHECK-NEXT: %y = trt.unary %x operation = ABS
// CHECK-NEXT: func.return %y
func.func @abs(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.abs %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sign(
// CHECK-NEXT: %0 = trt.unary %x operation = ISNAN
// CHECK-NEXT: %1 = trt.unary %x operation = SIGN
// CHECK-NEXT: %y = trt.select %0, %x, %1
// CHECK-NEXT: func.return %y
func.func @sign(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sign %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @exp(
// CHECK-NEXT: %y = trt.unary %x operation = EXP
// CHECK-NEXT: func.return %y
func.func @exp(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.exp %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @log(
// CHECK-NEXT: %y = trt.unary %x operation = LOG
// CHECK-NEXT: func.return %y
func.func @log(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.log %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sqrt(
// CHECK-NEXT: %y = trt.unary %x operation = SQRT
// CHECK-NEXT: func.return %y
func.func @sqrt(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sqrt %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @erf(
// CHECK-NEXT: %y = trt.unary %x operation = ERF
// CHECK-NEXT: func.return %y
func.func @erf(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.erf %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @floor(
// CHECK-NEXT: %y = trt.unary %x operation = FLOOR
// CHECK-NEXT: func.return %y
func.func @floor(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.floor %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @ceil(
// CHECK-NEXT: %y = trt.unary %x operation = CEIL
// CHECK-NEXT: func.return %y
func.func @ceil(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.ceil %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @round(
// CHECK-NEXT: %y = trt.unary %x operation = ROUND
// CHECK-NEXT: func.return %y
func.func @round(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.round %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tanh(
// CHECK-NEXT: %y = trt.activation %x operation = TANH
// CHECK-NEXT: func.return %y
func.func @tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sigmoid(
// CHECK-NEXT: %y = trt.activation %x operation = SIGMOID
// CHECK-NEXT: func.return %y
func.func @sigmoid(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sigmoid %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @softplus(
// CHECK-NEXT: %0 = trt.unary %x operation = ABS
// CHECK-NEXT: %1 = trt.unary %0 operation = NEG
// CHECK-NEXT: %2 = trt.unary %1 operation = EXP
// CHECK-NEXT: %3 = trt.constant data = <[1.0] : tensor<1xf32>>
// CHECK-NEXT: %4 = trt.elementwise %2, %3 operation = SUM
// CHECK-NEXT: %5 = trt.unary %4 operation = LOG
// CHECK-NEXT: %6 = trt.elementwise %4, %3 operation = SUB
// CHECK-NEXT: %7 = trt.elementwise %2, %6 operation = SUB
// CHECK-NEXT: %8 = trt.elementwise %7, %4 operation = DIV
// CHECK-NEXT: %9 = trt.elementwise %5, %8 operation = SUM
// CHECK-NEXT: %10 = trt.activation %x operation = RELU
// CHECK-NEXT: %y = trt.elementwise %10, %9 operation = SUM
// CHECK-NEXT: func.return %y
func.func @softplus(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.softplus %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @relu(
// CHECK-NEXT: %y = trt.activation %x operation = RELU
// CHECK-NEXT: func.return %y
func.func @relu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.relu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu(
// CHECK-NEXT: %y = trt.activation %x operation = GELU_ERF
// CHECK-NEXT: func.return %y
func.func @gelu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @silu(
// CHECK-NEXT: %0 = trt.activation %x operation = SIGMOID
// CHECK-NEXT: %y = trt.elementwise %x, %0 operation = PROD
// CHECK-NEXT: func.return %y
func.func @silu(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.silu %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @is_nan(
// CHECK-NEXT: %y = trt.unary %x operation = ISNAN
// CHECK-NEXT: func.return %y
func.func @is_nan(%x: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.is_nan %x : (tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @is_inf(
// CHECK-NEXT: %y = trt.unary %x operation = ISINF
// CHECK-NEXT: func.return %y
func.func @is_inf(%x: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.is_inf %x : (tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @sin(
// CHECK-NEXT: %y = trt.unary %x operation = SIN
// CHECK-NEXT: func.return %y
func.func @sin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cos(
// CHECK-NEXT: %y = trt.unary %x operation = COS
// CHECK-NEXT: func.return %y
func.func @cos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @tan(
// CHECK-NEXT: %y = trt.unary %x operation = TAN
// CHECK-NEXT: func.return %y
func.func @tan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.tan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asin(
// CHECK-NEXT: %y = trt.unary %x operation = ASIN
// CHECK-NEXT: func.return %y
func.func @asin(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asin %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acos(
// CHECK-NEXT: %y = trt.unary %x operation = ACOS
// CHECK-NEXT: func.return %y
func.func @acos(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acos %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atan(
// CHECK-NEXT: %y = trt.unary %x operation = ATAN
// CHECK-NEXT: func.return %y
func.func @atan(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atan %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @sinh(
// CHECK-NEXT: %y = trt.unary %x operation = SINH
// CHECK-NEXT: func.return %y
func.func @sinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.sinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cosh(
// CHECK-NEXT: %y = trt.unary %x operation = COSH
// CHECK-NEXT: func.return %y
func.func @cosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.cosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @asinh(
// CHECK-NEXT: %y = trt.unary %x operation = ASINH
// CHECK-NEXT: func.return %y
func.func @asinh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.asinh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @acosh(
// CHECK-NEXT: %y = trt.unary %x operation = ACOSH
// CHECK-NEXT: func.return %y
func.func @acosh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.acosh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @atanh(
// CHECK-NEXT: %y = trt.unary %x operation = ATANH
// CHECK-NEXT: func.return %y
func.func @atanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.atanh %x : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @gelu_with_tanh(
// CHECK-NEXT: %y = trt.activation %x operation = GELU_TANH
// CHECK-NEXT: func.return %y
func.func @gelu_with_tanh(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.gelu %x approximate = true : (tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @cast(
// CHECK-NEXT: %y = trt.cast %x dtype = f16
// CHECK-NEXT: func.return %y
func.func @cast(%x: tensor<3xf32>) -> tensor<3xf16> {
  %y = tenon.cast %x dtype = f16 : (tensor<3xf32>) -> tensor<3xf16>
  return %y : tensor<3xf16>
}

// -----

// CHECK-LABEL: @not(
// CHECK-NEXT: %y = trt.unary %x operation = NOT
// CHECK-NEXT: func.return %y
func.func @not(%x: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.not %x : (tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @add(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = SUM
// CHECK-NEXT: func.return %y
func.func @add(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.add %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @sub(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = SUB
// CHECK-NEXT: func.return %y
func.func @sub(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.sub %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @mul(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = PROD
// CHECK-NEXT: func.return %y
func.func @mul(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.mul %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: @div(
// CHECK-NEXT: %0 = trt.constant data = <[1, 3] : tensor<2xi64>>
// CHECK-NEXT: %1 = trt.shuffle %w, %0
// CHECK-NEXT: %y = trt.elementwise %x, %1 operation = DIV
// CHECK-NEXT: func.return %y
func.func @div(%x: tensor<2x3xf32>, %w: tensor<3xf32>) -> tensor<2x3xf32> {
  %y = tenon.div %x, %w : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}

// -----

// Long division, which is exact where x - floor(x / w) * w is not.
// CHECK-LABEL: @mod(
// CHECK: trt.loop {{.*}} conditional = true
// CHECK: operation = SUB
// CHECK: tenon.yield
// CHECK-NOT: tenon.mod
// CHECK: func.return
func.func @mod(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.mod %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @pow(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = POW
// CHECK-NEXT: func.return %y
func.func @pow(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.pow %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @min(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = MIN
// CHECK-NEXT: func.return %y
func.func @min(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.min %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @max(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = MAX
// CHECK-NEXT: func.return %y
func.func @max(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xf32> {
  %y = tenon.max %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// -----

// CHECK-LABEL: @equal(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = EQUAL
// CHECK-NEXT: func.return %y
func.func @equal(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.equal %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @less(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = LESS
// CHECK-NEXT: func.return %y
func.func @less(%x: tensor<3xf32>, %w: tensor<3xf32>) -> tensor<3xi1> {
  %y = tenon.less %x, %w : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @and(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = AND
// CHECK-NEXT: func.return %y
func.func @and(%x: tensor<3xi1>, %w: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.and %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @or(
// CHECK-NEXT: %y = trt.elementwise %x, %w operation = OR
// CHECK-NEXT: func.return %y
func.func @or(%x: tensor<3xi1>, %w: tensor<3xi1>) -> tensor<3xi1> {
  %y = tenon.or %x, %w : (tensor<3xi1>, tensor<3xi1>) -> tensor<3xi1>
  return %y : tensor<3xi1>
}

// -----

// CHECK-LABEL: @select(
// CHECK-NEXT: %0 = trt.constant data = <[1] : tensor<1xi64>>
// CHECK-NEXT: %1 = trt.shuffle %z, %0
// CHECK-NEXT: %y = trt.select %x, %w, %1
// CHECK-NEXT: func.return %y
func.func @select(%x: tensor<3xi1>, %w: tensor<3xf32>, %z: tensor<f32>) -> tensor<3xf32> {
  %y = tenon.select %x, %w, %z : (tensor<3xi1>, tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}
