// RUN: tenon-opt %s -p 'tenon-grad{wrt=x},tenon-canonicalize' | filecheck %s --check-prefix=GRAD
// RUN: tenon-opt %s -p 'tenon-jvp{wrt=x},tenon-canonicalize' | filecheck %s --check-prefix=JVP
// RUN: tenon-opt %s -p 'tenon-hvp{wrt=x},tenon-canonicalize' | filecheck %s --check-prefix=HVP
// RUN: tenon-opt %s -p 'tenon-jacobian{wrt=x},tenon-canonicalize' | filecheck %s --check-prefix=JACOBIAN
// RUN: tenon-opt %s -p 'tenon-stop-gradient{at=h},tenon-grad{wrt=x},tenon-canonicalize' | filecheck %s --check-prefix=STOP
// RUN: tenon-opt %s -p 'tenon-grad{wrt=xx}' --verify-diagnostics | filecheck %s --check-prefix=ERROR

!vector = tensor<?xf32, #tenon.dims<n>>

func.func private @grow(%x: !vector) -> !vector {
  %h = tenon.exp %x {tenon.names = ["h"]} : (!vector) -> !vector
  return %h : !vector
}

func.func @main(%x: !vector, %scale: !vector) -> !vector {
  %h = func.call @grow(%x) : (!vector) -> !vector
  %y = tenon.mul %h, %scale : (!vector, !vector) -> !vector
  return %y : !vector
}

// GRAD: @main({{.*}} %[[SEED:[0-9]+]]: {{.*}} {tenon.name = "grad_y"}) -> {{.*}} {tenon.name = "grad_x"})
// GRAD-NEXT: %h = tenon.exp %x
// GRAD-NEXT: %y = tenon.mul %h, %scale
// GRAD-NEXT: %[[OF_H:.*]] = tenon.mul %[[SEED]], %scale
// GRAD-NEXT: %[[OF_X:.*]] = tenon.mul %[[OF_H]], %h
// GRAD-NEXT: return %y, %[[OF_X]]

// Nothing is left of the backward pass that was transposed.
// JVP: @main({{.*}} %[[TANGENT:[0-9]+]]: {{.*}} {tenon.name = "tangent_x"}) -> {{.*}} {tenon.name = "tangent_y"})
// JVP-NEXT: %h = tenon.exp %x
// JVP-NEXT: %y = tenon.mul %h, %scale
// JVP-NEXT: %[[AT_H:.*]] = tenon.mul %[[TANGENT]], %h
// JVP-NEXT: %[[AT_Y:.*]] = tenon.mul %[[AT_H]], %scale
// JVP-NEXT: return %y, %[[AT_Y]]

// HVP: @main({{.*}} {tenon.name = "grad_y"}, {{.*}} {tenon.name = "tangent_x"}) -> {{.*}} {tenon.name = "hvp_x"})
// HVP-NEXT: %h = tenon.exp %x
// HVP-NEXT: %y = tenon.mul %h, %scale
// HVP-NEXT: %[[OF_H:.*]] = tenon.mul %0, %scale
// HVP-NEXT: %[[ALONG:.*]] = tenon.mul %1, %[[OF_H]]
// HVP-NEXT: %[[PRODUCT:.*]] = tenon.mul %[[ALONG]], %h
// HVP-NEXT: return %y, %[[PRODUCT]]

// JACOBIAN: @main({{.*}} #tenon.dims<n, n>> {tenon.name = "jacobian_x"})
// JACOBIAN: %h = tenon.exp %x
// JACOBIAN: %[[ROWS:.*]] = tenon.loop
// JACOBIAN-NOT: tenon.exp
// JACOBIAN: tenon.yield
// JACOBIAN: return %y, %[[ROWS]]

// STOP-LABEL: @main
// STOP: tenon.stop_gradient %h
// STOP: %[[ZERO:.*]] = tenon.constant data = <[0.0]
// STOP: %[[OF_X:.*]] = tenon.broadcast_to %[[ZERO]]
// STOP-NEXT: return %y, %[[OF_X]]

// ERROR: no input, weight or tensor is named 'xx'; did you mean 'x'?
