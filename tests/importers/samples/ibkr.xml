<FlexQueryResponse queryName="Trades" type="AF"><FlexStatements count="1"><FlexStatement accountId="U1">
<Trades>
<Trade accountId="U1" currency="USD" assetCategory="FUT" symbol="MESH6" multiplier="5" tradeID="11" dateTime="20260213;093500" quantity="2" tradePrice="5000" ibCommission="-1" openCloseIndicator="O" fifoPnlRealized="0" buySell="BUY"/>
<Trade accountId="U1" currency="USD" assetCategory="FUT" symbol="MESH6" multiplier="5" tradeID="12" dateTime="20260213;101500" quantity="-2" tradePrice="5004" ibCommission="-1" openCloseIndicator="C" fifoPnlRealized="38" buySell="SELL"/>
<Trade accountId="U1" currency="USD" assetCategory="STK" symbol="OLD" multiplier="1" tradeID="13" dateTime="20260213;110000" quantity="-10" tradePrice="30" ibCommission="-1" openCloseIndicator="C" fifoPnlRealized="48" buySell="SELL"/>
<Trade accountId="U1" currency="USD" assetCategory="CASH" symbol="EUR.USD" tradeID="14" dateTime="20260213;120000" quantity="100" tradePrice="1.1" buySell="BUY"/>
</Trades>
</FlexStatement></FlexStatements></FlexQueryResponse>
