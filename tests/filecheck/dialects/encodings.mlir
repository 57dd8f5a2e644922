// RUN: ROUNDTRIP

func.func @bits(%x: tensor<2x3xi32>, %y: tensor<3xi32>) -> tensor<2x3xf32> {
  // CHECK: tenon.bitwise %x, %y kind = shift_left : (tensor<2x3xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  %a = tenon.bitwise %x, %y kind = shift_left : (tensor<2x3xi32>, tensor<3xi32>) -> tensor<2x3xi32>
  // CHECK: tenon.bitcast %a dtype = f32
  %b = tenon.bitcast %a dtype = f32 : (tensor<2x3xi32>) -> tensor<2x3xf32>
  // CHECK: tenon.log_softmax %b axis = 1
  %c = tenon.log_softmax %b axis = 1 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %c : tensor<2x3xf32>
}

func.func @blocks(%x: tensor<2x7xf16>, %scale: tensor<2x2xf16>, %zero: tensor<i4>) -> tensor<2x7xf16> {
  // CHECK: tenon.quantize %x, %scale, %zero axis = 1 block_size = 4 : {{.*}} -> tensor<2x7xi4>
  %q = tenon.quantize %x, %scale, %zero axis = 1 block_size = 4 : (tensor<2x7xf16>, tensor<2x2xf16>, tensor<i4>) -> tensor<2x7xi4>
  // CHECK: tenon.dequantize %q, %scale, %zero, %x axis = 1 block_size = 4
  %y = tenon.dequantize %q, %scale, %zero, %x axis = 1 block_size = 4 : (tensor<2x7xi4>, tensor<2x2xf16>, tensor<i4>, tensor<2x7xf16>) -> tensor<2x7xf16>
  return %y : tensor<2x7xf16>
}

func.func @random(%shape: tensor<1xi64>) -> tensor<?xf64> {
  // CHECK: tenon.random %shape dtype = f64 seed = 7 distribution = normal
  %y = tenon.random %shape dtype = f64 seed = 7 distribution = normal : (tensor<1xi64>) -> tensor<?xf64>
  return %y : tensor<?xf64>
}
